package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"gh-monitor/cycle/disk"
)

// file is one settings file. It is kept as YAML nodes, so that an edit preserves the user's comments and order.
type file struct {
	path   string
	exists bool
	doc    yaml.Node
}

var (
	leadingTabs = regexp.MustCompile(`(?m)^\t+`)
	oddSpaces   = strings.NewReplacer("\u00a0", " ", "\u200b", "")
)

// readFile reads and parses a settings file. A missing one is empty.
func readFile(path string) (*file, error) {
	data, err := disk.ReadLimited(path, maxFileBytes)
	switch {
	case errors.Is(err, disk.ErrTooLarge):
		const next = "shorten it, or move it away and run `gh monitor init` again"
		return nil, fmt.Errorf("%s is larger than %s for a settings file; %s", path, fileLimit, next)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("cannot read settings: %w; make the file readable", err)
	}
	f := &file{path: path, exists: err == nil}

	if stray := strings.TrimSuffix(path, ".yml") + ".yaml"; isFile(stray) {
		return nil, fmt.Errorf("%s would not be read; move what it holds to %s", stray, filepath.Base(path))
	}

	text, err := disk.Text(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}

	if err := f.parse(text); err != nil {
		return nil, err
	}
	if err := f.checkLimits(); err != nil {
		return nil, err
	}
	return f, f.checkMapping(f.root(), normalizeKey)
}

// parse fills in the file's one document. A text without values gives an empty mapping that keeps its comments.
func (f *file) parse(text string) error {
	text = oddSpaces.Replace(text)
	// YAML forbids the tabs that many editors indent with.
	text = leadingTabs.ReplaceAllStringFunc(text, func(tabs string) string { return strings.Repeat("  ", len(tabs)) })

	decoder := yaml.NewDecoder(strings.NewReader(text))
	err := decoder.Decode(&f.doc)
	if err != nil && !errors.Is(err, io.EOF) {
		return f.syntaxError(err, text)
	}
	if hasAnotherDocument(decoder) {
		return fmt.Errorf("%s holds more than one YAML document; remove the --- between them", f.path)
	}

	if len(f.doc.Content) == 0 || f.root().Tag == nullTag {
		empty := &yaml.Node{Kind: yaml.MappingNode}
		f.doc = yaml.Node{Kind: yaml.DocumentNode, HeadComment: commentLines(text), Content: []*yaml.Node{empty}}
	}
	return nil
}

// syntaxError adds the file's path and advice to an error of the YAML parser.
func (f *file) syntaxError(err error, text string) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasPrefix(cause, "found character") { // the parser names every line but the first
		cause = "line 1: " + cause
	}

	next := "fix the file, which holds lines of the form `name: value`"
	if strings.HasSuffix(cause, "',' or ']'") && strings.Contains(text, "[bot]") {
		next = `in a list between brackets, quote each bot's name, as in ["vercel[bot]"]`
	}
	return fmt.Errorf("%s is not valid YAML: %s; %s", f.path, cause, next)
}

// hasAnotherDocument reads on, and reports whether anything but an empty document follows.
func hasAnotherDocument(decoder *yaml.Decoder) bool {
	var next yaml.Node
	err := decoder.Decode(&next)
	if errors.Is(err, io.EOF) {
		return false
	}
	return err != nil || next.Content[0].Tag != nullTag
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// commentLines returns the lines of a text that are comments.
func commentLines(text string) string {
	isContent := func(line string) bool { return !strings.HasPrefix(line, "#") }
	return strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), isContent), "\n")
}

// root returns the top-level mapping.
func (f *file) root() *yaml.Node { return f.doc.Content[0] }

// errorAt prefixes an error with the file's path and a node's line.
func (f *file) errorAt(n *yaml.Node, err error) error {
	return fmt.Errorf("%s, line %d: %w", f.path, n.Line, err)
}

// checkMapping fails unless n is a mapping whose keys are names, and differ even after normalize is applied.
func (f *file) checkMapping(n *yaml.Node, normalize func(string) string) error {
	if n.Kind != yaml.MappingNode {
		return f.errorAt(n, errors.New("expected lines of the form `name: value`; put a space after the colon"))
	}

	seen := map[string]bool{}
	for key := range pairs(n) {
		if key.Kind != yaml.ScalarNode || len(key.Value) > maxNameBytes {
			err := fmt.Errorf("expected a name of at most %d bytes before the colon; write one", maxNameBytes)
			return f.errorAt(key, err)
		}

		name := normalize(key.Value)
		if seen[name] {
			return f.errorAt(key, fmt.Errorf("%q is given twice; keep one", key.Value))
		}
		seen[name] = true
	}
	return nil
}

// textOf returns a scalar's text, or the items of a list joined by commas.
func (f *file) textOf(n *yaml.Node) (string, error) {
	if n.Kind == yaml.ScalarNode {
		if n.Tag == nullTag {
			return "", nil
		}
		return n.Value, nil
	}

	if isListOfScalars(n) {
		var items []string
		if err := n.Decode(&items); err == nil {
			return strings.Join(items, ","), nil
		}
	}
	return "", f.errorAt(n, errors.New("expected a value or a list of values; check the indentation"))
}

// find returns the value of a top-level key, or nil.
func (f *file) find(name string) *yaml.Node {
	for key, value := range pairs(f.root()) {
		if normalizeKey(key.Value) == name {
			return value
		}
	}
	return nil
}

// decodeSection reads one of the tool's own sections, and refuses a field it does not know.
func decodeSection[T any](f *file, name string, fields ...string) (section T, err error) {
	n := f.find(name)
	if n == nil || n.Tag == nullTag {
		return section, nil
	}

	// The shape is checked first: the YAML decoder compares every key of a mapping
	// with every other, which takes minutes for a large one.
	if err := f.checkMapping(n, strings.ToLower); err != nil {
		return section, err
	}
	for key, value := range pairs(n) {
		if !slices.Contains(fields, key.Value) {
			known := strings.Join(fields, ", ")
			return section, f.errorAt(key, fmt.Errorf("unknown field %q; %s has %s", key.Value, name, known))
		}
		if _, err := f.textOf(value); err != nil {
			return section, err
		}
	}

	if err := n.Decode(&section); err != nil {
		err = fmt.Errorf("%s cannot be read: %w; delete it and run `gh monitor init` again", name, err)
		return section, f.errorAt(n, err)
	}
	return section, nil
}

// put sets a top-level key; a nil value removes it.
func (f *file) put(name string, value *yaml.Node) {
	root := f.root()
	root.Style = 0 // block style, even if the file was written as {…}
	expandAliases(root)

	// Content alternates between keys and values.
	for i := 0; i < len(root.Content); i += 2 {
		if normalizeKey(root.Content[i].Value) != name {
			continue
		}
		if value == nil {
			root.Content = slices.Delete(root.Content, i, i+2)
		} else {
			value.LineComment = root.Content[i+1].LineComment
			root.Content[i+1] = value
		}
		return
	}
	if value != nil {
		root.Content = append(root.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: name}, value)
	}
}

// encodeSection sets a top-level key to the YAML form of section.
func encodeSection[T any](f *file, name string, section T) error {
	var n yaml.Node
	if err := n.Encode(section); err != nil {
		return fmt.Errorf("cannot write %s in %s: %w", name, f.path, err)
	}
	f.put(name, &n)
	return nil
}

// save writes the file, unless it would then be too large to read.
func (f *file) save() error {
	if err := f.checkLimits(); err != nil {
		return fmt.Errorf("the change was not saved, since with it %w", err)
	}

	var b bytes.Buffer
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	encodeErr := encoder.Encode(&f.doc)
	closeErr := encoder.Close()
	if err := errors.Join(encodeErr, closeErr); err != nil {
		return disk.WriteError(f.path, err)
	}

	if b.Len() > maxFileBytes {
		return fmt.Errorf("%s was not changed, since it would grow past %s; shorten it or the new value", f.path, fileLimit)
	}
	return disk.Replace(f.path, b.Bytes(), disk.FileMode, disk.Durable)
}
