// Package posts recognises the comments, reviews and descriptions that an agent's tool call has posted, and
// returns a receipt for each. It errs towards missing one: that only costs the agent a turn, while taking a
// person's comment for the agent's own would lose that comment.
package posts

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness/internal/shell"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/watch"
)

// post is what one command or tool call sent to a forge.
type post struct {
	repo   forge.Repo
	number int
	// body may be shell.Unknown. inline has the texts of a review's comments.
	body    string
	inline  []string
	verdict event.Type
	edit    bool
	// printsURL is set if the command may print the post's URL.
	printsURL bool
	// mayListOthers is set if it may print the URLs of other comments too.
	mayListOthers bool
}

// receipts returns a receipt for each text that is known, or for the verdict of a review with none.
func (p post) receipts(repeated bool) (receipts []watch.Receipt) {
	for _, text := range append([]string{p.body}, p.inline...) {
		if shell.Known(text) && strings.TrimSpace(text) != "" {
			receipt := watch.Receipt{Repo: p.repo, Number: p.number, Words: watch.DigestWords(text), Repeated: repeated}
			receipts = append(receipts, receipt)
		}
	}
	if p.verdict != "" && strings.TrimSpace(p.body) == "" {
		receipts = append(receipts, watch.Receipt{Repo: p.repo, Number: p.number, Verdict: p.verdict})
	}
	return receipts
}

// verdicts maps the words with which the forges' APIs submit a review.
var verdicts = map[string]event.Type{
	"APPROVE": event.Approved, "APPROVED": event.Approved, "REQUEST_CHANGES": event.ChangesRequested,
}

// readRequest sets a post's texts and verdict from the JSON of a request.
func (p *post) readRequest(request gjson.Result) {
	// In gjson, "[a,b].0" is the first of those fields that exists.
	p.body = request.Get("[body,comment,content].0").Str
	p.verdict = verdicts[request.Get("[event,state].0").Str]
	for _, text := range request.Get("comments.#.body").Array() {
		p.inline = append(p.inline, text.Str)
	}
}

// itemPath finds the repository and number in the URL or API path of a pull request.
var itemPath = regexp.MustCompile(`([^/]+/[^/]+)/(?:pulls?|issues)/(\d+)`)

// setItem sets a post's repository and number from a number, a URL or an API path. A branch's name gives neither.
func (p *post) setItem(item string) {
	number := item
	if m := itemPath.FindStringSubmatch(item); m != nil {
		p.repo = parseRepo(m[1])
		number = m[2]
	}
	p.number, _ = strconv.Atoi(strings.TrimPrefix(number, "#"))
}

var repoPath = regexp.MustCompile(`(?:^|/)([\w.-]+)/([\w.-]+?)(?:\.git)?$`)

// parseRepo returns the owner and name that a text ends in, unless it has a placeholder for either.
func parseRepo(text string) forge.Repo {
	if m := repoPath.FindStringSubmatch(text); m != nil {
		return forge.Repo{Owner: m[1], Name: m[2]}
	}
	return forge.Repo{}
}

// needsURL reports whether only the output can tell which comment this is.
func (p post) needsURL() bool { return p.printsURL && (p.body == "" || !shell.Known(p.body)) }

// FromScript returns the receipts, without their times, for what a script's commands have posted.
func FromScript(commands []shell.Command, output string) []watch.Receipt {
	return append(commentsFromScript(commands, output), descriptionsFromScript(commands, output)...)
}

// commentsFromScript returns the receipts for a script's comments and reviews. A post is recognised by its
// text or, if the script does not show that, by the URL that it printed.
func commentsFromScript(commands []shell.Command, output string) (receipts []watch.Receipt) {
	var expectedURLs int
	var needsURLs, repeated, mayListOthers, edited bool
	for _, c := range commands {
		p, isPost := parseCommand(c)
		if !isPost {
			mayListOthers = mayListOthers || mayListComments(c)
			continue
		}

		receipts = append(receipts, p.receipts(c.Repeated)...)
		mayListOthers = mayListOthers || p.mayListOthers
		if p.printsURL {
			expectedURLs++
			repeated = repeated || c.Repeated
		}
		if p.needsURL() {
			needsURLs = true
			edited = edited || p.edit
		}
	}
	if !needsURLs || mayListOthers {
		return receipts
	}

	// The output is of the whole script, so it counts only if the posts can account for all of it.
	urls := commentURLs(output)
	if len(urls) > expectedURLs && !repeated {
		return receipts
	}
	for _, url := range urls {
		var p post
		p.setItem(url)
		receipt := watch.Receipt{Repo: p.repo, Number: p.number, Comment: forge.CommentKey(url), Edit: edited}
		receipts = append(receipts, receipt)
	}
	return receipts
}

var (
	// urlLine is a URL on a line of its own, as gh prints it. Gemini labels the first line.
	urlLine = regexp.MustCompile(`(?m)^(?:Output: )?"?(https?://[^\s"]+)"?\r?$`)
	// urlField is a URL in an API's reply. One that a comment quotes has its quotes escaped, and does not match.
	urlField = regexp.MustCompile(`[{,\s]"(?:html_url|url)": ?"(https?://[^\s"]+#[^\s"]+)"`)
)

// commentURLs lists the comments and reviews that an output names as its result.
func commentURLs(output string) (urls []string) {
	matches := slices.Concat(urlLine.FindAllStringSubmatch(output, -1), urlField.FindAllStringSubmatch(output, -1))
	for _, match := range matches {
		url := match[1]
		if forge.CommentKey(url) != "" && !slices.Contains(urls, url) {
			urls = append(urls, url)
		}
	}
	return urls
}

// postingTool matches the name of an MCP tool that writes a comment or a review, after its server's name.
var postingTool = regexp.MustCompile(
	`(?i)(?:^|_)(?:add|create|post|submit|update|edit|reply)_(?:[a-z]+_)*(?:comment|review|reply)` +
		`|(?:comment|review)_write$`)

// FromTool returns the receipts, without their times, for what an MCP tool has posted.
func FromTool(name string, arguments gjson.Result) []watch.Receipt {
	if creatingTool.MatchString(name) {
		return descriptionFromTool(arguments)
	}

	if !postingTool.MatchString(name) {
		return nil
	}
	p := post{
		repo:   repoOfTool(arguments),
		number: int(arguments.Get("[pullNumber,pull_number,pr_number,issue_number,index].0").Int()),
	}
	p.readRequest(arguments)
	return p.receipts(false)
}

// repoOfTool returns the repository that the arguments of an MCP tool name.
func repoOfTool(arguments gjson.Result) forge.Repo {
	return parseRepo(arguments.Get("owner").Str + "/" + arguments.Get("repo").Str)
}
