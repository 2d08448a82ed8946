//go:build amd64 || arm64

package store

// prefetch starts to load the first places to probe for n hashes, which lie step words apart,
// and does not wait for them. The table at cells has size places of stride words.
//
//go:noescape
func prefetch(cells *uint64, size, stride uint64, hashes *uint64, step, n uint64)
