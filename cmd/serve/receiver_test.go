package serve

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
)

// countingListener counts the connections that are open, and notes if they ever
// pass the receiver's limit.
type countingListener struct {
	net.Listener
	open     atomic.Int32
	exceeded atomic.Bool
	accepted chan struct{}
}

func (l *countingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	if l.open.Add(1) > maxConnections {
		l.exceeded.Store(true)
	}
	l.accepted <- struct{}{}
	return countedConn{conn, l}, nil
}

type countedConn struct {
	net.Conn
	listener *countingListener
}

func (c countedConn) Close() error {
	err := c.Conn.Close()
	if err == nil {
		c.listener.open.Add(-1)
	}
	return err
}

func TestAConnectionOverTheLimitWaitsItsTurn(t *testing.T) {
	t.Parallel()
	loopback, err := Listen("0")
	if err != nil {
		t.Fatal(err)
	}
	listener := &countingListener{Listener: loopback, accepted: make(chan struct{}, maxConnections+1)}
	machine := &cycle.Machine{StateDir: t.TempDir(), Warn: func(err error) { t.Error(err) }}
	stop := startReceiver(listener, machine, func(forge.Repo) {})
	defer stop()
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		return conn
	}

	var silent []net.Conn
	for range maxConnections {
		silent = append(silent, dial())
		<-listener.accepted
	}
	extra := dial()
	fmt.Fprint(extra, "GET / HTTP/1.0\r\n\r\n")
	silent[0].Close()

	_ = extra.SetDeadline(time.Now().Add(time.Minute))
	reply, err := http.ReadResponse(bufio.NewReader(extra), nil)
	if err != nil {
		t.Fatalf("the waiting connection got no answer: %v", err)
	}
	defer reply.Body.Close()
	equal(t, "status", reply.StatusCode, http.StatusMethodNotAllowed)
	equal(t, "more connections were open than the limit", listener.exceeded.Load(), false)
}
