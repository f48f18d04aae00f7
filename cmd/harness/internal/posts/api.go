package posts

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness/internal/shell"
)

// postingPath matches the REST paths that take a comment, a reply or a review, or the edit of one.
var postingPath = regexp.MustCompile(
	`/(?:issues|pulls)/(?:[^/]+/)?(?:comments|reviews)(?:/[^/]+(?:/replies|/events)?)?/?$`)

// parseAPI returns what `gh api` or `tea api` posts, and whether it posts at all.
func parseAPI(line commandLine) (post, bool) {
	fields := line.fields()
	var input string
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
	writes := method == http.MethodPost || edit
	if !writes || !postingPath.MatchString(path) {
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
		p.body = fields.last("body")
		p.verdict = verdicts[fields.last("event")]
		p.inline = fields["comments[][body]"]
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
		// Only a typed field can read a file. --field is typed in gh, and raw in tea.
		typed := f.name == "-F" || f.name == "--Field" || (f.name == "--field" && l.Program == "gh")
		raw := f.name == "-f" || f.name == "--field" || f.name == "--raw-field"
		if !typed && !raw {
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

// parseGraphQL returns what a GraphQL request posts, and whether it posts at all.
func parseGraphQL(fields fields, input gjson.Result) (post, bool) {
	query := fields.last("query") + input.Get("query").Str
	mutation := postingMutation.FindStringSubmatch(query)
	if mutation == nil {
		return post{}, false
	}

	var bodies []string
	for _, match := range bodyArgument.FindAllStringSubmatch(query, -1) {
		blockString, quotedString, variable := match[1], match[2], match[3]
		if variable != "" {
			bodies = append(bodies, fields.last(variable)+input.Get("variables."+variable).Str)
		} else {
			bodies = append(bodies, blockString+gjson.Parse(quotedString).Str)
		}
	}

	p := post{edit: mutation[1] == "update", printsURL: true, mayListOthers: listingField.MatchString(query)}
	if len(bodies) > 0 {
		p.body = bodies[0]
		p.inline = bodies[1:]
	}
	if match := eventArgument.FindStringSubmatch(query); match != nil {
		p.verdict = verdicts[match[1]]
	}
	return p, true
}
