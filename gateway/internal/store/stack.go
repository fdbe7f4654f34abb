package store

// growStack gives a new goroutine the stack that SQLite needs, while there is
// little to copy. Growing it deep within a query costs a twentieth of a turn's CPU.
//
//go:noinline
func growStack() {
	var frame [24 << 10]byte
	keep(frame[:])
}

//go:noinline
func keep([]byte) {}
