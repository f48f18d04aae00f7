package posts

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness/internal/shell"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/watch"
)

// parseCreation returns the description of the issue or pull request that a command opens, and
// whether it opens one.
func parseCreation(c shell.Command) (post, bool) {
	if c.Program != "gh" && c.Program != "tea" {
		return post{}, false
	}
	line := parseCommandLine(c)
	isItem := slices.Contains([]string{"pr", "pull", "pulls", "issue", "issues", "i"}, line.word(0))
	creates := slices.Contains([]string{"create", "new", "c"}, line.word(1))
	if !isItem || !creates || line.has("-h", "--help", "-w", "--web", "--dry-run") {
		return post{}, false
	}

	if c.Program == "tea" {
		return post{repo: parseRepo(line.value("-r", "--repo")), body: line.value("-d", "--description")}, true
	}
	p := post{repo: parseRepo(line.value("-R", "--repo")), body: line.value("-b", "--body"), printsURL: true}
	if file := line.value("-F", "--body-file"); file != "" {
		p.body = line.ReadFile(file)
	}
	return p, true
}

// descriptionsFromScript returns the receipts for the descriptions of the items that a script has opened.
func descriptionsFromScript(commands []shell.Command, output string) (receipts []watch.Receipt) {
	var creations int
	var needsURLs, mayNameOthers bool
	for _, c := range commands {
		p, creates := parseCreation(c)
		if !creates {
			mayNameOthers = mayNameOthers || c.Program == "gh" || mayListComments(c)
			continue
		}
		receipts = append(receipts, p.receipts(c.Repeated)...)
		needsURLs = needsURLs || p.needsURL()
		creations++
	}

	// gh also prints the URL of a pull request that exists already, which may be a person's.
	created := itemsIn(output)
	allAreNew := len(created) <= creations && !strings.Contains(output, "already exists")
	if needsURLs && !mayNameOthers && allAreNew {
		receipts = append(receipts, created...)
	}
	return asDescriptions(receipts)
}

// itemsIn returns a receipt for the description of each item whose URL an output has on a line of its own.
func itemsIn(output string) (receipts []watch.Receipt) {
	for _, match := range urlLine.FindAllStringSubmatch(output, -1) {
		url := match[1]
		var p post
		p.setItem(url)
		isCommentURL := strings.Contains(url, "#")
		if p.number <= 0 || isCommentURL {
			continue
		}

		key := forge.Item{Number: p.number, URL: url}.Description().Key()
		receipts = append(receipts, watch.Receipt{Repo: p.repo, Number: p.number, Comment: key})
	}
	return receipts
}

// creatingTool matches the name of an MCP tool that may open an issue or a pull request, after its server's name.
var creatingTool = regexp.MustCompile(`(?i)(?:^|_)(?:create_(?:issue|pull_request)|(?:issue|pull_request)_write)$`)

// descriptionFromTool returns the receipt for the description that an MCP tool has written, if any.
func descriptionFromTool(arguments gjson.Result) []watch.Receipt {
	if method := arguments.Get("method").Str; method != "" && method != "create" {
		return nil
	}
	p := post{repo: repoOfTool(arguments), body: arguments.Get("body").Str}
	return asDescriptions(p.receipts(false))
}

func asDescriptions(receipts []watch.Receipt) []watch.Receipt {
	for i := range receipts {
		receipts[i].Description = true
	}
	return receipts
}
