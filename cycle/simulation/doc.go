// Package simulation owns no code. Its test drives the real engine, journal and
// GitHub adapter through random histories full of faults, and checks each whole
// history against the guarantees.
//
//	go test ./cycle/simulation -messages 100000 -timeout 1h
//
// A failure names the guarantee, and the -rapid.seed that repeats it.
package simulation
