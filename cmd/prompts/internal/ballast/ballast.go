// Package ballast reduces the frequency of garbage collection while the heap is
// small. Start-up would otherwise run two cycles, and a busy server hundreds a second.
//
// It imports nothing, so that it is initialized before the libraries are.
package ballast

// Allocation counts as live heap, but is never accessed and so is not resident.
var Allocation = make([]byte, 12<<20)
