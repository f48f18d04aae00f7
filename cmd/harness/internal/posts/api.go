package posts

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness/internal/shell"
)

// postingPath matches the REST paths that take a comment, a reply or a review, or the edit of one.
var postingPath = regexp.MustCompile(`/(?:issues|pulls)/(?:[^/]+/)?(?:comments|reviews)(?:/[^/]+(?:/replies|/events)?)?/?$`)

// parseAPI returns what `gh api` or `tea api` posts, and whether it posts at all.
func parseAPI(line commandLine) (post, bool) {
	fields, input := line.fields(), ""
	if file := line.value("--input"); file != "" {
		input = line.ReadFile(file)
	}
	path, _, _ := strings.Cut(line.word(1), "?")
	if strings.Trim(path, "/") == "graphql" {
		return parseGraphQL(fields, gjson.Parse(input))
	}

	method := strings.ToUpper(line.value("-X", "--method"))
	if method == "" && line.Program == "gh" && (len(fields) > 0 || input != "") {
		method = http.MethodPost
	}
	edit := method == http.MethodPatch || method == http.MethodPut
	if method != http.MethodPost && !edit || !postingPath.MatchString(path) {
		return post{}, false
	}

	p := post{edit: edit, printsURL: !line.has("--silent")}
	p.setItem(path)
	switch {
	case !shell.Known(input):
		p.body = shell.Unknown
	case input != "":
		p.readRequest(gjson.Parse(input))
	default:
		p.body, p.verdict, p.inline = fields.last("body"), verdicts[fields.last("event")], fields["comments[][body]"]
	}
	return p, true
}

// fields holds the values that -f and -F give each key of a request.
type fields map[string][]string

func (f fields) last(key string) string {
	if values := f[key]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (l commandLine) fields() fields {
	all := fields{}
	for _, f := range l.flags {
		typed := f.name == "-F" || f.name == "--Field" || f.name == "--field" && l.Program == "gh"
		if !typed && f.name != "-f" && f.name != "--field" && f.name != "--raw-field" {
			continue
		}
		key, value, _ := strings.Cut(f.value, "=")
		if file, fromFile := strings.CutPrefix(value, "@"); fromFile && typed {
			value = l.ReadFile(file)
		}
		all[key] = append(all[key], value)
	}
	return all
}

var (
	postingMutation = regexp.MustCompile(
		`(?s)\bmutation\b.*?\b(add|submit|update)(?:Comment|IssueComment|PullRequestReview\w*)\s*\(`)
	// bodyArgument has a block string, a string or a variable.
	bodyArgument  = regexp.MustCompile(`(?s)\bbody\s*:\s*(?:"""(.*?)"""|("(?:[^"\\]|\\.)*")|\$(\w+))`)
	eventArgument = regexp.MustCompile(`\bevent\s*:\s*([A-Z_]+)\b`)
	// listingField is a selection that returns more comments than the mutation made.
	listingField = regexp.MustCompile(`\b(?:nodes|edges|replyTo)\s*\{`)
)

func parseGraphQL(fields fields, input gjson.Result) (post, bool) {
	query := fields.last("query") + input.Get("query").Str
	mutation := postingMutation.FindStringSubmatch(query)
	if mutation == nil {
		return post{}, false
	}

	p := post{edit: mutation[1] == "update", printsURL: true, mayListOthers: listingField.MatchString(query)}
	for _, m := range bodyArgument.FindAllStringSubmatch(query, -1) {
		text := m[1] + gjson.Parse(m[2]).Str
		if variable := m[3]; variable != "" {
			text = fields.last(variable) + input.Get("variables."+variable).Str
		}
		p.inline = append(p.inline, text)
	}
	if len(p.inline) > 0 {
		p.body, p.inline = p.inline[0], p.inline[1:]
	}
	if m := eventArgument.FindStringSubmatch(query); m != nil {
		p.verdict = verdicts[m[1]]
	}
	return p, true
}
