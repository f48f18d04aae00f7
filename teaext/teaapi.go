package teaext

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// This file builds the arguments of `tea api` and parses its output. It does no I/O.

// parseHelp finds out what a tea supports from its answer to `api --help`. It reports false for a
// program that is not tea.
func parseHelp(out teaOutput) (apiSupport, bool) {
	text := string(out.stdout) + string(out.stderr)
	switch {
	case out.exit == 0 && strings.Contains(text, "--data"):
		return rawJSON, true
	case out.exit == 0 && strings.Contains(text, "--include"):
		return flatFieldsOnly, true
	case strings.Contains(text, "No help topic"):
		return noAPICommand, true
	}
	return "", false
}

// asciiJSON encodes a payload as JSON with every non-ASCII character escaped. Gitea's decoder damages a
// character that straddles two reads from the network.
func asciiJSON(payload any) ([]byte, error) {
	if payload == nil {
		return nil, nil
	}

	data, err := json.Marshal(payload)
	if err != nil {
		return nil, err
	}

	out := make([]byte, 0, len(data))
	for _, r := range string(data) {
		if r < utf8.RuneSelf {
			out = append(out, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out, nil
}

// teaArgs returns the arguments and the input with which tea sends req with that JSON body. It reports
// false if this tea cannot carry it intact.
func teaArgs(support apiSupport, login string, req request, body []byte) (args []string, stdin []byte, ok bool) {
	args = []string{"api"}
	if login != EnvLogin {
		args = append(args, "--login", login)
	}
	if req.repo.Name != "" {
		args = append(args, "--repo", req.repo.Path())
	}

	args = append(args, "-i", "-X", req.method)
	var fields []string
	switch {
	case support == noAPICommand:
		return nil, nil, false
	case body == nil:
	case support == rawJSON:
		fields = []string{"--data", "@-"}
		stdin = body
	default:
		fields, stdin, ok = fieldArgs(body)
		if !ok {
			return nil, nil, false
		}
	}
	args = append(args, fields...)
	return append(args, req.endpoint()), stdin, true
}

// fieldArgs returns the arguments and the input that send a flat JSON object through tea 0.12, or false
// if there are none. That tea splits an argument at each comma, drops one newline from stdin, and does
// not escape non-ASCII text.
func fieldArgs(body []byte) (args []string, stdin []byte, ok bool) {
	nonASCII := func(r rune) bool { return r >= utf8.RuneSelf }
	for key, value := range gjson.ParseBytes(body).ForEach {
		switch {
		case value.Type == gjson.JSON || strings.ContainsFunc(value.Str, nonASCII):
			return nil, nil, false
		case value.Type != gjson.String:
			args = append(args, "-F", key.Str+"="+value.Raw)
		case key.Str == "body":
			args = append(args, "-F", "body=@-")
			stdin = []byte(value.Str + "\n")
		case strings.ContainsAny(value.Str, ",\x00"):
			return nil, nil, false
		default:
			args = append(args, "-f", key.Str+"="+value.Str)
		}
	}
	return args, stdin, true
}

var statusLine = regexp.MustCompile(`^HTTP/\d(?:\.\d)? ([1-5]\d\d)(?: |$)`)

// parseReply reads the output of `tea api -i`. The status comes from stderr,
// since tea exits 0 whenever a response arrived.
func parseReply(out teaOutput) (response, error) {
	if out.exit != 0 {
		return response{}, exitError(out)
	}

	r := response{header: http.Header{}, body: out.stdout}
	for line := range strings.Lines(string(out.stderr)) {
		line = strings.TrimRight(line, "\r\n")
		if r.status == 0 {
			if m := statusLine.FindStringSubmatch(line); m != nil {
				r.status, _ = strconv.Atoi(m[1])
			}
			continue
		}
		if line == "" {
			break
		}
		if name, value, ok := strings.Cut(line, ":"); ok {
			r.header.Add(name, strings.TrimSpace(value))
		}
	}
	if r.status == 0 {
		return response{}, errors.New("tea printed no HTTP status")
	}
	return r, nil
}

// failedRequest matches how tea reports a request that got no response: its URL, and then the cause.
var failedRequest = regexp.MustCompile(`\b\w+ "https?://\S+": (.+)`)

// exitError returns the error for a tea that failed. Of a request that got no response it gives only the cause.
func exitError(out teaOutput) error {
	line := lastOutputLine(out)
	if m := failedRequest.FindStringSubmatch(line); m != nil {
		return errors.New(m[1])
	}
	return fmt.Errorf("tea exited with status %d: %s", out.exit, line)
}

// lastOutputLine returns tea's last line, which holds its error and may be on either stream.
func lastOutputLine(out teaOutput) string {
	text := bytes.TrimSpace(out.stderr)
	if len(text) == 0 {
		text = bytes.TrimSpace(out.stdout)
	}
	return string(text[bytes.LastIndexByte(text, '\n')+1:])
}
