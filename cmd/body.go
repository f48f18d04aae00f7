package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/cli/go-gh/v2/pkg/term"
	"github.com/spf13/pflag"

	"gh-monitor/cycle/disk"
)

// maxBodyFile is the most bytes that are read for a body. No forge takes nearly as much in a comment, in any encoding.
const maxBodyFile = 1 << 20

// bodyInput is the text of a comment, given by --body, --body-file or standard input.
type bodyInput struct {
	flags *pflag.FlagSet
	stdin *os.File
	text  string
	path  string
}

// newBodyInput declares --body and --body-file.
func newBodyInput(a *app, flags *pflag.FlagSet) *bodyInput {
	body := &bodyInput{flags: flags, stdin: a.stdin}
	flags.StringVarP(&body.text, "body", "b", "", "The `text` of the comment")
	flags.StringVarP(&body.path, "body-file", "F", "", "Read the text from a `file`, or from standard input with -")
	return body
}

// hasFlag reports whether either flag was given.
func (b *bodyInput) hasFlag() bool { return b.flags.Changed("body") || b.flags.Changed("body-file") }

// read returns the text as UTF-8. Without either flag it reads standard input, unless that is a terminal.
func (b *bodyInput) read(ctx context.Context) (string, error) {
	var (
		source string
		data   []byte
		err    error
	)
	switch hasText := b.flags.Changed("body"); {
	case hasText && b.path != "":
		return "", errors.New("the text is given twice; use either --body or --body-file")
	case hasText:
		source = "the body"
		data = []byte(b.text)
	case b.path != "" && b.path != "-":
		source = b.path
		data, err = readBodyFile(ctx, b.path)
	case b.path == "" && term.IsTerminal(b.stdin):
		return "", errors.New("there is no text; give it with --body or --body-file, or pipe it in")
	default:
		source = "standard input"
		data, err = readAtMost(ctx, b.stdin, maxBodyFile)
	}
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", source, err)
	}

	text, err := disk.Text(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", source, err)
	}
	return text, nil
}

// readBodyFile reads a file. Its errors leave out the path, which the caller names.
func readBodyFile(ctx context.Context, path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; check the path", errors.Unwrap(err))
	}
	defer file.Close()

	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, errors.New("it is a directory; name a file")
	}
	return readAtMost(ctx, file, maxBodyFile)
}

// readAtMost reads r to its end, and fails if it holds more than limit bytes. It gives up when ctx ends,
// because a pipe may never close.
func readAtMost(ctx context.Context, r io.Reader, limit int) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(r, int64(limit)+1))
		if len(data) > limit {
			err = fmt.Errorf("it is longer than the limit of %d KiB; shorten it", limit>>10)
		}
		done <- err
	}()

	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
