package parallel

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
)

func TestMapKeepsOrderAndReturnsFirstError(t *testing.T) {
	lastFinished := make(chan struct{})
	results, err := Map(3, []int{1, 2, 3}, func(n int) (int, error) {
		if n == 3 {
			close(lastFinished)
		}
		<-lastFinished
		return n * n, fmt.Errorf("item %d", n)
	})
	if !slices.Equal(results, []int{1, 4, 9}) || err.Error() != "item 1" {
		t.Errorf("Map returned %v, %v", results, err)
	}
}

func TestMemoComputesEachKeyOnce(t *testing.T) {
	var memo Memo[bool, int]
	var callCount atomic.Int32
	_ = ForEach(8, make([]int, 100), func(int) error {
		_, _ = memo.Get(true, func() (int, error) { return int(callCount.Add(1)), nil })
		_, err := memo.Get(false, func() (int, error) { return 0, fmt.Errorf("failure") })
		return err
	})
	if values := slices.Collect(memo.Values()); !slices.Equal(values, []int{1}) || callCount.Load() != 1 {
		t.Errorf("the values are %v after %d calls", values, callCount.Load())
	}
}
