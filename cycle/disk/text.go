package disk

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// Text decodes a file as people save it: UTF-8 or UTF-16, with or without a
// byte order mark, with any line ending. It guesses no other encoding.
func Text(data []byte) (string, error) {
	if order, ok := utf16Order(data); ok {
		decoded, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data)
		// The decoder puts U+FFFD for half a character.
		if err != nil || len(data)%2 != 0 || bytes.HasSuffix(decoded, []byte("\ufffd")) {
			return "", errors.New("it looks like UTF-16 but is cut short; save it as UTF-8")
		}
		data = decoded
	}

	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	// A byte order mark can repeat, and old editors end a file with Ctrl-Z.
	text = strings.TrimSuffix(strings.TrimLeft(text, "\ufeff"), "\x1a")

	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", fmt.Errorf("line %d is not UTF-8 text; save it as UTF-8", i+1)
		}
	}
	return text, nil
}

// utf16Order reports whether data is UTF-16, and in which byte order. Without a byte order
// mark it goes by the zero bytes, which are the high halves of ASCII characters.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return unicode.LittleEndian, true
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return unicode.BigEndian, true
	}

	var zeros [2]int // at even and at odd offsets
	for i, b := range data {
		if b == 0 {
			zeros[i%2]++
		}
	}

	if zeros[0] > zeros[1] {
		return unicode.BigEndian, zeros[0]*4 > len(data)
	}
	return unicode.LittleEndian, zeros[1]*4 > len(data)
}
