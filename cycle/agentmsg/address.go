package agentmsg

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// Opening is what a person's comment shows of whom it is for: the agents that it starts by naming, and what it quotes.
type Opening struct {
	// Agents are those that it names first, as in "builder: …", "/to builder …" or "@builder …".
	Agents []string
	// Quoted holds the lines of its quotations, without their markers.
	Quoted []string
}

var (
	toCommand = regexp.MustCompile(`(?i)^/to[\s:]+`)
	// listedName matches the next name of a list, and skips any emphasis around it.
	listedName = regexp.MustCompile(`(?i)^` +
		`(\s*(?:[,，]\s*and\s|[,，&+]|\sand\s))?` + // 1: what joins it to the previous name
		`\s*[*_]*(@?)` + // 2: its @
		`([a-z0-9](?:[\w.-]*[a-z0-9])?[_]?)[*_]*`) // 3: its id
	// notANameSuffix matches what makes the word before it something other than a name:
	// "builder's", "@org/team", "builder://".
	notANameSuffix = regexp.MustCompile(`^(?:['’]\pL|[/@\[]|\pL|:[:/])`)
	closingColon   = regexp.MustCompile(`^[ \t]*[:：]`)
	// attribution is the line that Forgejo's "Quote reply" puts before the quotation.
	attribution = regexp.MustCompile(`^@\S+ wrote in \S+:$`)
)

// ReadOpening finds the agents that a comment starts by naming, and what it quotes. Its
// start is the first paragraph after any quotations and hidden comments, so a name in
// a quotation or in code is no address.
//
// isAgent distinguishes an agent's id from an ordinary word, as in "Note: …". Only the first
// name after /to is accepted whatever isAgent says.
func ReadOpening(comment string, isAgent func(id string) bool) Opening {
	source := []byte(Tidy(comment))
	if len(source) > MaxBytes || tooNested(string(source)) {
		return Opening{}
	}
	blockParser := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
	document := blockParser.Parse(text.NewReader(source))

	var opening Opening
	started := false
	for block := document.FirstChild(); block != nil; block = block.NextSibling() {
		if block.Kind() == ast.KindBlockquote {
			opening.Quoted = append(opening.Quoted, blockLines(block, source)...)
			continue
		}

		words := strings.TrimSpace(oddSpaces.Replace(string(block.Lines().Value(source))))
		isHidden := block.Kind() == ast.KindHTMLBlock && strings.HasPrefix(words, "<!--")
		if started || isHidden || attribution.MatchString(words) {
			continue
		}

		started = true
		if isParagraph(block, source) {
			opening.Agents = addressedAgents(words, isAgent)
		}
	}
	return opening
}

// isParagraph reports whether a block was typed as a paragraph. Markdown makes a heading
// of one that has a line of dashes under it, as a signature does.
func isParagraph(block ast.Node, source []byte) bool {
	if block.Kind() != ast.KindHeading || block.Lines().Len() == 0 {
		return block.Kind() == ast.KindParagraph
	}
	before := bytes.TrimRight(source[:block.Lines().At(0).Start], " \t")
	return !bytes.HasSuffix(before, []byte("#"))
}

// blockLines lists the lines of text in a block and in those within it.
func blockLines(block ast.Node, source []byte) (lines []string) {
	for line := range strings.Lines(string(block.Lines().Value(source))) {
		lines = append(lines, strings.TrimSpace(line))
	}
	for child := block.FirstChild(); child != nil; child = child.NextSibling() {
		if child.Type() == ast.TypeBlock {
			lines = append(lines, blockLines(child, source)...)
		}
	}
	return lines
}

// addressedName is one of the names that a paragraph starts with.
type addressedName struct {
	id        string
	mentioned bool // it was written with an @
}

// addressedAgents lists the agents that a paragraph starts by naming.
func addressedAgents(paragraph string, isAgent func(string) bool) (agents []string) {
	command := toCommand.FindString(paragraph)
	firstLine, _, _ := strings.Cut(paragraph[len(command):], "\n")
	names, rest := readNames(firstLine, isAgent)

	// Without /to or a colon only the mentions count: "@builder, tester found a bug".
	isExplicit := command != "" || closingColon.MatchString(rest)
	firstBare := slices.IndexFunc(names, func(n addressedName) bool { return !n.mentioned })
	if !isExplicit && firstBare >= 0 {
		names = names[:firstBare]
	}

	for i, n := range names {
		counts := isAgent(n.id) || (i == 0 && command != "")
		if counts && n.id != Any && !slices.Contains(agents, n.id) {
			agents = append(agents, n.id)
		}
	}
	return agents
}

// readNames reads the list of names at the start of a line, and returns what follows it.
// A space alone joins two names only if the second has an @ or both are agents.
func readNames(line string, isAgent func(string) bool) (names []addressedName, rest string) {
	rest = line
	for {
		match := listedName.FindStringSubmatch(rest)
		if match == nil || notANameSuffix.MatchString(rest[len(match[0]):]) {
			return names, rest
		}
		separator, atSign, id := match[1], match[2], match[3]

		next := addressedName{id: strings.ToLower(id), mentioned: atSign != ""}
		if !isAgent(next.id) {
			next.id = strings.TrimSuffix(next.id, "_") // the end of _emphasis_
		}

		joined := separator != ""
		bothAgents := len(names) > 0 && isAgent(next.id) && isAgent(names[len(names)-1].id)
		switch {
		case !isValidID(next.id), len(names) == 0 && joined:
			return names, rest
		case len(names) > 0 && !joined && !next.mentioned && !bothAgents:
			return names, rest
		}
		names = append(names, next)
		rest = rest[len(match[0]):]
	}
}
