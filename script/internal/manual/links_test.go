package manual

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	// localLink matches a link to a file of the repository, with the heading that it names, if any.
	localLink   = regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	reference, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	guides, _ := filepath.Glob(filepath.Join(root, "docs", "guides", "*.md"))

	for _, page := range slices.Concat(reference, guides, []string{filepath.Join(root, "README.md")}) {
		for _, link := range localLink.FindAllStringSubmatch(readFile(t, page), -1) {
			file, anchor := link[1], link[2]
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}

			known := anchors(readFile(t, target))
			if anchor != "" && !slices.Contains(known, anchor) {
				t.Errorf("%s: %s has no heading %s", page, target, anchor)
			}
		}
	}
}

// anchors returns the names by which GitHub links to a page's headings.
func anchors(page string) (names []string) {
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, "#") {
			title := strings.TrimSpace(notInAnchor.ReplaceAllString(strings.ToLower(line), ""))
			names = append(names, strings.ReplaceAll(title, " ", "-"))
		}
	}
	return names
}
