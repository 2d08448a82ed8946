// Files uses its objects in the ways that could mislead a monitor. Its argument picks one.
package main

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"sync"
	"syscall"

	"example.com/files/lib"
)

type File struct {
	id     int
	onRead func()
}

//go:noinline
func (f *File) Open() {}

//go:noinline
func (f *File) Read() {
	if callback := f.onRead; callback != nil {
		f.onRead = nil
		callback()
	}
}

// Close reads first, which is its own business.
//
//go:noinline
func (f *File) Close() { drain(f) }

//go:noinline
func drain(f *File) { f.Read() }

// A closer is a client in the package of the type.
type closer struct{ f *File }

func (c closer) finish() { c.f.Close() }

type Value struct{ id int }

func (v Value) Open()  {}
func (v Value) Read()  {}
func (v Value) Close() {}

type Box[T any] struct{ item T }

func (b *Box[T]) Open()  {}
func (b *Box[T]) Read()  {}
func (b *Box[T]) Close() {}

type Empty struct{}

func (*Empty) Open()  {}
func (*Empty) Read()  {}
func (*Empty) Close() {}

type Server struct {
	buffer [100]int
	File
}

type file interface {
	Open()
	Read()
	Close()
}

//go:noinline
func use(f file) {
	f.Open()
	f.Read()
	f.Close()
}

//go:noinline
func local() {
	var f File
	f.Open()
	f.Close()
}

//go:noinline
func parameter(f File) {
	f.Open()
	f.Close()
}

// grow makes the stack move.
//
//go:noinline
func grow(depth int, f *File) int {
	var pad [128]int
	if depth == 0 {
		f.Read()
		return 0
	}
	return grow(depth-1, f) + pad[depth%128]
}

// reuse opens objects until the heap has given out two addresses twice.
func reuse[T any](part func(*T) *File) {
	seen := map[string]bool{}
	for again := 0; again < 2; runtime.GC() {
		whole := new(T)
		if address := fmt.Sprintf("%p", whole); seen[address] {
			again++
		} else {
			seen[address] = true
		}
		use(part(whole))
	}
}

var scenarios = map[string]func(){
	// 13 objects on the stack, in few places.
	"stack": func() {
		for range 3 {
			local()
			parameter(File{})
			f := &File{}
			f.Open()
			for range 2 {
				f.Read()
			}
			f.Close()
		}
		for i := 0; ; i++ {
			var f File
			if f.Open(); i == 1 {
				break
			}
			f.Close()
		}
		var outer File
		s := &Server{}
		outer.Open()
		s.Open()
		for i := range 3 {
			outer.id = i
			grow(1000*i, &outer)
			s.Read()
		}
	},
	"moved": func() {
		var f File
		f.Open()
		f.Close()
		grow(5000, &f)
	},
	"unopened": func() {
		for i := range 2 {
			f := &File{}
			if i == 0 {
				f.Open()
			}
			f.Read()
		}
	},
	"heap": func() {
		reuse(func(f *File) *File { return f })
		reuse(func(s *Server) *File { return &s.File })
		f, done := new(File), make(chan bool)
		f.Open()
		runtime.SetFinalizer(f, func(f *File) { f.Close(); close(done) })
		runtime.GC()
		<-done
	},
	"survivors": func() {
		small, large := new(File), new(Server)
		use(small)
		use(large)
		runtime.GC()
		runtime.GC()
		small.Open()
		large.Open()
	},
	// 8 objects, each of which has 7 calls from several goroutines.
	"goroutines": func() {
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() {
				var readers sync.WaitGroup
				f := new(File)
				f.Open()
				defer f.Close()
				for range 5 {
					readers.Go(f.Read)
				}
				readers.Wait()
			})
		}
		all.Wait()
	},
	"callback": func() {
		f, g := new(File), new(File)
		f.onRead, g.onRead = func() { f.Close() }, closer{g}.finish
		for _, f := range []*File{f, g} {
			f.Open()
			f.Read()
			f.Read()
		}
	},
	"others": func() {
		use(Value{1})
		use(Value{2})
		use(new(Box[int]))
		use(new(Box[string]))
		use(new(Empty))
		use(new(lib.Firm))
		use(&lib.Hooked{Hook: lib.Finish})
		faint := new(lib.Faint)
		faint.Open()
		faint.Close()
		faint.Read()
	},
	"echo": func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); fmt.Println(lines.Text()) {
			f := new(File)
			if use(f); lines.Text() == "misuse" {
				f.Read()
			}
		}
	},
	"busy": func() {
		for range 4 {
			go func() {
				for {
					use(new(File))
					runtime.Gosched() // or under a debugger, on a busy machine, the echo may never get a turn
				}
			}()
		}
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			fmt.Println(lines.Text())
		}
	},
	"idle":  func() {},
	"panic": func() { local(); panic("crash") },
	"exec":  func() { local(); _ = syscall.Exec(os.Args[0], []string{"files", "moved"}, nil) },
}

func main() { scenarios[os.Args[1]]() }
