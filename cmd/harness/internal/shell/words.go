package shell

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// What a backslash escapes outside quotes, in double quotes and in a here-document.
var (
	bareEscape     = regexp.MustCompile(`\\(.)`)
	quotedEscape   = regexp.MustCompile("\\\\([$`\"\\\\])")
	documentEscape = regexp.MustCompile("\\\\([$`\\\\])")
)

var controlEscapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\'`, `'`, `\"`, `"`, `\\`, `\`)

// expandWord returns the value of a word, which may be nil.
func (r *reader) expandWord(w *syntax.Word) string {
	if w == nil {
		return ""
	}
	return r.expand(w.Parts, bareEscape)
}

// hereDocument returns the text of a here-document.
func (r *reader) hereDocument(redirect *syntax.Redirect) string {
	if redirect.Hdoc == nil {
		return ""
	}
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return redirect.Hdoc.Lit() // a quoted delimiter leaves the text as it is
	}
	return r.expand(redirect.Hdoc.Parts, documentEscape)
}

// expand returns the value of a word's parts. escape matches what a backslash escapes in them.
func (r *reader) expand(parts []syntax.WordPart, escape *regexp.Regexp) string {
	var value strings.Builder
	for _, part := range parts {
		value.WriteString(r.expandPart(part, escape))
		if value.Len() > maxText {
			return Unknown
		}
	}
	return value.String()
}

func (r *reader) expandPart(part syntax.WordPart, escape *regexp.Regexp) string {
	switch part := part.(type) {
	case *syntax.Lit:
		return escape.ReplaceAllString(part.Value, "$1")
	case *syntax.SglQuoted:
		if part.Dollar {
			return controlEscapes.Replace(part.Value)
		}
		return part.Value
	case *syntax.DblQuoted:
		return r.expand(part.Parts, quotedEscape)
	case *syntax.ParamExp:
		return r.variable(part)
	case *syntax.CmdSubst:
		var printed []string
		for _, s := range part.Stmts {
			printed = append(printed, r.readStatement(s, Unknown))
		}
		return strings.TrimRight(strings.Join(printed, "\n"), "\n")
	}
	r.readStatements(part)
	return Unknown
}

// variable returns the value of $NAME or ${NAME}, if the script has set it.
func (r *reader) variable(p *syntax.ParamExp) string {
	altered := p.Excl || p.Length || p.Index != nil || p.Slice != nil || p.Repl != nil || p.Exp != nil
	if p.Param == nil || altered {
		return Unknown
	}
	if value, set := r.variables[p.Param.Value]; set {
		return value
	}
	return Unknown
}
