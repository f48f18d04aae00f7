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

// maxBodyFile is far more than any forge takes in a comment, in any encoding.
const maxBodyFile = 1 << 20

// bodyFlags declares --body and --body-file, and returns what reads them.
func (a *app) bodyFlags(flags *pflag.FlagSet) func(context.Context) (string, error) {
	body := flags.StringP("body", "b", "", "The `text` of the comment")
	file := flags.StringP("body-file", "F", "", "Read the text from a `file`, or from standard input with -")
	return func(ctx context.Context) (string, error) {
		data, from := []byte(*body), "the body"
		var err error
		switch given := flags.Lookup("body").Changed; {
		case given && *file != "":
			return "", errors.New("the text is given twice; use either --body or --body-file")
		case given:
		case *file != "" && *file != "-":
			from = *file
			data, err = readFile(ctx, *file)
		case term.IsTerminal(a.in) && *file == "":
			return "", errors.New("there is no text; give it with --body or --body-file, or pipe it in")
		default:
			from = "standard input"
			data, err = readBounded(ctx, a.in, maxBodyFile)
		}
		if err != nil {
			return "", fmt.Errorf("cannot read %s: %w", from, err)
		}
		text, err := disk.Text(data)
		if err != nil {
			return "", fmt.Errorf("%s: %w", from, err)
		}
		return text, nil
	}
}

func readFile(ctx context.Context, path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; check the path", errors.Unwrap(err))
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.IsDir() {
		return nil, errors.New("it is a directory; name a file")
	}
	return readBounded(ctx, f, maxBodyFile)
}

// readBounded gives up when ctx ends, since a pipe may never close.
func readBounded(ctx context.Context, r io.Reader, limit int) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		if data, err = io.ReadAll(io.LimitReader(r, int64(limit)+1)); len(data) > limit {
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
