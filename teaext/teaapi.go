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

// This file is the pure side of `tea api`: its arguments and its output.

func parseHelp(out output) (ability, bool) {
	text := string(out.stdout) + string(out.stderr)
	switch {
	case out.exit == 0 && strings.Contains(text, "--data"):
		return rawData, true
	case out.exit == 0 && strings.Contains(text, "--include"):
		return flatFields, true
	case strings.Contains(text, "No help topic"):
		return noAPI, true
	}
	return "", false
}

// asciiJSON escapes every other character, because Gitea's decoder damages one
// that straddles two reads from the network.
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

// teaArgs is the run that sends req with that JSON body. It reports false if
// this tea cannot carry it intact.
func teaArgs(can ability, login string, req request, body []byte) (args []string, stdin []byte, ok bool) {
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
	case can == noAPI:
		return nil, nil, false
	case body == nil:
	case can == rawData:
		fields, stdin = []string{"--data", "@-"}, body
	default:
		if fields, stdin, ok = fieldArgs(body); !ok {
			return nil, nil, false
		}
	}
	return append(append(args, fields...), req.endpoint()), stdin, true
}

// fieldArgs spells a flat object for tea 0.12, which splits an argument at each
// comma, drops one newline from stdin and does not escape non-ASCII text.
func fieldArgs(body []byte) (args []string, stdin []byte, ok bool) {
	nonASCII := func(r rune) bool { return r >= utf8.RuneSelf }
	for key, value := range gjson.ParseBytes(body).ForEach {
		switch {
		case value.Type == gjson.JSON || strings.ContainsFunc(value.Str, nonASCII):
			return nil, nil, false
		case value.Type != gjson.String:
			args = append(args, "-F", key.Str+"="+value.Raw)
		case key.Str == "body":
			args, stdin = append(args, "-F", "body=@-"), []byte(value.Str+"\n")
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
func parseReply(out output) (reply, error) {
	if out.exit != 0 {
		return reply{}, fmt.Errorf("tea exited with status %d: %s", out.exit, complaint(out))
	}
	r := reply{header: http.Header{}, body: out.stdout}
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
		return reply{}, errors.New("tea printed no HTTP status")
	}
	return r, nil
}

// complaint is tea's last line, which may be on either stream.
func complaint(out output) string {
	text := bytes.TrimSpace(out.stderr)
	if len(text) == 0 {
		text = bytes.TrimSpace(out.stdout)
	}
	return string(text[bytes.LastIndexByte(text, '\n')+1:])
}
