package resolve

import "math/bits"

// A bitset is a set of one package's candidate indexes. All bitsets of a package
// have the same length, and are immutable once in use.
type bitset []uint64

func newBitset(size int, isMember func(i int) bool) bitset {
	s := make(bitset, (size+63)/64)
	for i := range size {
		if isMember(i) {
			s[i/64] |= 1 << (i % 64)
		}
	}
	return s
}

func (s bitset) combineWith(t bitset, op func(a, b uint64) uint64) bitset {
	result := make(bitset, len(s))
	for i := range s {
		result[i] = op(s[i], t[i])
	}
	return result
}

func intersectBits(a, b uint64) uint64 { return a & b }
func unionBits(a, b uint64) uint64     { return a | b }
func subtractBits(a, b uint64) uint64  { return a &^ b }

// newSingleton returns a bitset of the same length that contains only i.
func (s bitset) newSingleton(i int) bitset {
	result := make(bitset, len(s))
	result[i/64] = 1 << (i % 64)
	return result
}

func (s bitset) hasIntersection(t bitset) bool {
	for i := range s {
		if s[i]&t[i] != 0 {
			return true
		}
	}
	return false
}

func (s bitset) isSubsetOf(t bitset) bool {
	for i := range s {
		if s[i]&^t[i] != 0 {
			return false
		}
	}
	return true
}

// findFirst returns the lowest index, or -1.
func (s bitset) findFirst() int {
	for i, word := range s {
		if word != 0 {
			return 64*i + bits.TrailingZeros64(word)
		}
	}
	return -1
}

// iterateIndexes yields the indexes in order.
func (s bitset) iterateIndexes(yield func(int) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(64*i + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

// addAll mutates s, so it is only for a bitset under construction.
func (s bitset) addAll(t bitset) {
	for i := range s {
		s[i] |= t[i]
	}
}
