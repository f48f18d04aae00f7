package disk

import (
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func TestTextAsEditorsSaveIt(t *testing.T) {
	const want = "note: café 日本 👀\nnext: line\n"
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		for _, marks := range []string{"", "\ufeff", "\ufeff\ufeff"} {
			text := marks + strings.ReplaceAll(want, "\n", ending)
			little, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text)
			big, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(text)
			for _, saved := range []string{text, text + "\x1a", little, big} {
				if got, err := Text([]byte(saved)); got != want || err != nil {
					t.Errorf("Text(%q) = %q, %v", saved, got, err)
				}
			}
		}
	}
}

var notText = map[string]string{
	"one\ncaf\xe9":                     "line 2 is not UTF-8",
	"one\r\ntwo\r\nthree\x00":          "line 3 is not UTF-8",
	"\xff\xfea\x00b":                   "cut short",
	"\xff\xfea\x00\x3d\xd8":            "cut short",
	"\xff\xfe\x00\x00a\x00\x00\x00":    "line 1 is not UTF-8",
	"\x89PNG\r\n\x1a\n\x00\x00\x00\rI": "line 1 is not UTF-8",
}

func TestTextGuessesNoOtherEncoding(t *testing.T) {
	for data, want := range notText {
		if got, err := Text([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Text(%q) = %q, %v; want %q", data, got, err, want)
		}
	}
}

func FuzzText(f *testing.F) {
	for data := range notText {
		f.Add([]byte(data))
	}
	f.Add([]byte("plain\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, err := Text(data); err == nil && (!utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00")) {
			t.Errorf("Text(%q) = %q", data, text)
		}
	})
}
