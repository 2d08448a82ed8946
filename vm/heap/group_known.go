//go:build !go1.27 && (go1.26 || goexperiment.swissmap)

package heap

const knownMapLayout = true
