package vm

import "testing"

// Stress makes small searches behave like large ones for the rest of a test: every level
// is shared among the workers, caches overflow, three labels are many, and keys of more than
// that many words are folded.
func Stress(t *testing.T, words int) {
	worth, small, cache, many, wide := minParallelWork, smallBlock, cacheWords, manyLabels, widest
	t.Cleanup(func() { minParallelWork, smallBlock, cacheWords, manyLabels, widest = worth, small, cache, many, wide })
	minParallelWork, smallBlock, cacheWords, manyLabels, widest = 0, 3, 64, 2, words
}
