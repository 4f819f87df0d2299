// A comment that starts with `site:` marks the line that must take the blame for that test.
package shop

import (
	crypto "crypto/rand"
	"fmt"
	"math/rand"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sort"
	"sync"
	"testing"
	"time"
)

var prices = map[string]int{"apple": 1, "bread": 2, "cheese": 3}

func TestMapOrder(t *testing.T) {
	if names := Names(prices); names[0] != "apple" {
		t.Fatalf("the first is %s", names[0])
	}
}

func TestSorted(t *testing.T) {
	names := Names(prices)
	sort.Strings(names)
	if names[0] != "apple" {
		t.Fatal(names)
	}
}

func TestMidnight(t *testing.T) {
	first := Today()
	if Today() != first {
		t.Error("another day")
	}
}

func TestDice(t *testing.T) {
	if rand.Intn(20) == 7 { // site: TestDice
		t.Error("seven")
	}
}

func TestKey(t *testing.T) {
	key := make([]byte, 16)
	_, _ = crypto.Read(key) // site: TestKey
	if key[0] == 0 {
		t.Error("a leading zero")
	}
}

func TestColour(t *testing.T) {
	if os.Getenv("NO_COLOR") != "" { // site: TestColour
		t.Fail()
	}
}

func TestListing(t *testing.T) {
	directory := t.TempDir()
	for _, name := range []string{"a", "b"} {
		if err := os.WriteFile(filepath.Join(directory, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	open, _ := os.Open(directory)
	names, _ := open.Readdirnames(-1) // site: TestListing
	if names[0] != "a" {
		t.Error(names)
	}
}

func TestDeadline(t *testing.T) {
	start := time.Now()
	time.Sleep(10 * time.Millisecond)
	if time.Since(start) > time.Second { // site: TestDeadline
		t.Error("too slow")
	}
}

func TestSelect(t *testing.T) { // site: TestSelect
	one, other := make(chan int, 1), make(chan int, 1)
	one <- 1
	other <- 2
	select {
	case <-one:
	case <-other:
		t.Error("the other")
	}
}

func TestGarbageAndGoroutines(t *testing.T) {
	var group sync.WaitGroup
	blocks := make([][]byte, 8)
	for index := range blocks {
		group.Add(1)
		go func() {
			defer group.Done()
			blocks[index] = make([]byte, 1<<16)
		}()
	}
	group.Wait()
	runtime.GC()
	t.Run("inner", func(t *testing.T) { t.Log(len(blocks)) })
}

func TestSleepsAnHour(t *testing.T) {
	start := time.Now()
	<-time.After(time.Hour)
	if time.Since(start) < time.Hour {
		t.Error("woke early")
	}
}

func TestSkips(t *testing.T) {
	t.Skip("needs a database")
}

func TestSkipsInCI(t *testing.T) {
	if os.Getenv("CI") != "" {
		t.Skip("too slow for CI")
	}
}

func same(t *testing.T, got, want int) {
	t.Helper()
	if got != want {
		t.Errorf("got %d\nwant %d", got, want)
	}
}

func TestWrong(t *testing.T) {
	t.Log("starting")
	t.Run("sum", func(t *testing.T) {
		same(t, 1+1, 3) // site: TestWrong
	})
}

func TestPanics(t *testing.T) {
	t.Log(Names(nil)[0]) // site: TestPanics
}

func TestDeadlock(t *testing.T) {
	<-make(chan int)
}

func TestProcess(t *testing.T) {
	if err := exec.Command("/bin/sh").Run(); err != nil {
		t.Fatal(err)
	}
}

func ExampleNames() {
	fmt.Println(Names(map[string]int{"only": 1}))
	// Output: [only]
}

func BenchmarkToday(b *testing.B) {
	for range b.N {
		Today()
	}
}
