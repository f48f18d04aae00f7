package serve

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
)

// Limits on a delivery.
const (
	// maxDelivery is the most that GitHub sends, in bytes.
	maxDelivery    = 25 << 20
	maxHeader      = 64 << 10
	readTimeout    = 10 * time.Second
	maxConnections = 64
)

// Listen opens the listener for webhook deliveries. An address without a host is on loopback.
func Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = "", address
	}

	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, fmt.Errorf("%q is not an address to listen on; use a port such as 8787, or HOST:PORT", address)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("cannot listen for webhooks: %w; choose another address with --listen", err)
	}
	return listener, nil
}

// startReceiver accepts webhook deliveries until stop is called. It calls onDelivery for each signed one.
func startReceiver(listener net.Listener, m *cycle.Machine, onDelivery func(forge.Repo)) (stop func()) {
	// Callers must not use up the file handles that the logs need.
	listener = netutil.LimitListener(listener, maxConnections)
	server := &http.Server{
		Handler:        receiver{machine: m, onDelivery: onDelivery},
		MaxHeaderBytes: maxHeader,
		ReadTimeout:    readTimeout,
		WriteTimeout:   2 * readTimeout,
		ErrorLog:       log.New(io.Discard, "", 0),
	}
	server.SetKeepAlivesEnabled(false)

	var serving sync.WaitGroup
	serving.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			m.Warn(fmt.Errorf("the webhook receiver has stopped: %w; "+
				"polling goes on, and a restart of serve brings it back", err))
		}
	})
	return func() {
		server.Close()
		serving.Wait()
	}
}

// receiver is the HTTP handler for webhook deliveries. It learns a delivery's repository from the secret that
// signed it. The body is hashed as it arrives, and is never kept or parsed.
type receiver struct {
	machine    *cycle.Machine
	onDelivery func(forge.Repo)
}

func (rc receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "this is gh-monitor's webhook receiver; it takes only POST", http.StatusMethodNotAllowed)
		return
	}

	repo, err := rc.authenticate(w, r)
	var tooLarge *http.MaxBytesError
	switch {
	case err == nil:
		rc.onDelivery(repo)
		w.WriteHeader(http.StatusAccepted)
	case errors.As(err, &tooLarge):
		message := fmt.Sprintf("a delivery may be %d MiB at most; polling will find the change", maxDelivery>>20)
		http.Error(w, message, http.StatusRequestEntityTooLarge)
	case errors.Is(err, errUnsigned):
		http.Error(w, err.Error(), http.StatusUnauthorized)
	default:
		http.Error(w, "the body did not arrive whole and in time; send it again", http.StatusRequestTimeout)
	}
}

var errUnsigned = errors.New("the delivery is not signed with a known secret; " +
	"add the hook with `gh monitor webhook add`")

// authenticate reads a delivery's body, and returns the repository whose secret signed it.
func (rc receiver) authenticate(w http.ResponseWriter, r *http.Request) (forge.Repo, error) {
	if r.ContentLength > maxDelivery {
		return forge.Repo{}, &http.MaxBytesError{Limit: maxDelivery}
	}
	claimed := signature(r.Header)
	if claimed == nil {
		return forge.Repo{}, errUnsigned
	}

	// The body can be read only once, so it is hashed with every secret at the same time.
	records := allRecords(rc.machine)
	macs := make([]hash.Hash, len(records))
	writers := make([]io.Writer, len(records))
	for i, record := range records {
		macs[i] = hmac.New(sha256.New, []byte(record.Secret))
		writers[i] = macs[i]
	}
	if _, err := io.Copy(io.MultiWriter(writers...), http.MaxBytesReader(w, r.Body, maxDelivery)); err != nil {
		return forge.Repo{}, err
	}

	for i, record := range records {
		if hmac.Equal(macs[i].Sum(nil), claimed) {
			return record.Repo, nil
		}
	}
	return forge.Repo{}, errUnsigned
}

// signature returns the HMAC-SHA256 in a delivery's headers, or nil. X-Hub-Signature holds it on Bitbucket,
// but holds SHA-1 on the other forges.
func signature(header http.Header) []byte {
	names := []string{"X-Hub-Signature-256", "X-Gitea-Signature", "X-Forgejo-Signature", "X-Hub-Signature"}
	for _, name := range names {
		sum, err := hex.DecodeString(strings.TrimPrefix(header.Get(name), "sha256="))
		if err == nil && len(sum) == sha256.Size {
			return sum
		}
	}
	return nil
}
