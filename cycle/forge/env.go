package forge

import "io"

// Env is what an adapter is given besides its host.
type Env struct {
	Clock Clock
	Memo  Memo
	// Debug, if not nil, gets a line for each request.
	Debug io.Writer
	// Progress, if not nil, is called with how many rows a long read has so far.
	Progress func(what string, rows int)
}
