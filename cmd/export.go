package cmd

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/jq"
	"github.com/cli/go-gh/v2/pkg/template"
	"github.com/spf13/pflag"

	"gh-monitor/cmd/render"
	"gh-monitor/cycle/ref"
)

const fieldsAnnotation = "fields"

// exporter is gh's --json, --jq and --template, for rows of one type.
type exporter[T any] struct {
	*app
	flags        *pflag.FlagSet
	fields       []string
	jq, template string
	// lines is set where the output is JSON Lines already, so --jq needs no --json.
	lines bool
}

func newExporter[T any](a *app, flags *pflag.FlagSet) *exporter[T] {
	x := &exporter[T]{app: a, flags: flags}
	flags.StringSliceVar(&x.fields, "json", nil, "Output JSON with these `fields`")
	flags.StringVarP(&x.jq, "jq", "q", "", "Filter JSON output with a jq `expression`")
	flags.StringVarP(&x.template, "template", "t", "", "Format JSON output with a Go `template`")
	flags.Lookup("json").Annotations = map[string][]string{fieldsAnnotation: x.names()}
	return x
}

func jsonName(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}

func (x *exporter[T]) names() (names []string) {
	for _, f := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if name := jsonName(f); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func fieldsError(cause string, names []string) error {
	return fmt.Errorf("%s; choose from:\n%s", cause, strings.Join(names, "\n"))
}

func (x *exporter[T]) wanted() bool { return len(x.fields) > 0 }

// check runs before the command does anything.
func (x *exporter[T]) check() error {
	for i, field := range x.fields {
		if x.fields[i] = strings.TrimSpace(field); !slices.Contains(x.names(), x.fields[i]) {
			return fieldsError(fmt.Sprintf("unknown JSON field %q%s", field, ref.Suggest(field, x.names())), x.names())
		}
	}
	switch {
	case x.jq != "" && x.template != "":
		return errors.New("the output is shaped twice; use either --jq or --template")
	case !x.wanted() && (x.template != "" || x.jq != "" && !x.lines):
		return errors.New("--jq and --template work on JSON output; add --json with the fields they need")
	case (x.wanted() || x.jq != "") && x.flags.Changed("format"):
		return errors.New("--format prints whole events; use either it or --json and --jq")
	case x.jq != "":
		return checkJQ(x.jq)
	}
	blank := template.New(io.Discard, helpWidth, false)
	return templateError(blank.Parse(x.template))
}

// checkJQ compiles an expression without running it.
func checkJQ(expression string) error {
	err := jq.Evaluate(strings.NewReader("null"), io.Discard, "def check: "+expression+"\n; empty")
	if err != nil {
		// This error points into the expression as it was typed.
		err = cmp.Or(jq.Evaluate(strings.NewReader("null"), io.Discard, expression), err)
	}
	return jqError(err)
}

func jqError(err error) error {
	if err != nil {
		return fmt.Errorf("--jq failed; mend the expression: %w", err)
	}
	return nil
}

func templateError(err error) error {
	if err != nil {
		return fmt.Errorf("--template failed: %w; `gh help formatting` describes templates", err)
	}
	return nil
}

// printLines writes JSON Lines, each through the jq expression if there is one.
func printLines[T any](a *app, rows []T, expression string) error {
	var text strings.Builder
	for _, row := range rows {
		line, err := render.JSON(row)
		if err == nil && expression != "" {
			line, err = a.filter(line, expression)
		}
		if err != nil {
			return err
		}
		text.WriteString(line)
	}
	return a.print("%s", text.String())
}

// pick gives every field that was asked for, even an empty one.
func (x *exporter[T]) pick(row T) map[string]any {
	picked := map[string]any{}
	for _, f := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if name := jsonName(f); slices.Contains(x.fields, name) {
			switch v := reflect.ValueOf(row).FieldByIndex(f.Index); {
			case v.Kind() == reflect.Slice && v.IsNil():
				picked[name] = json.RawMessage("[]")
			case v.Kind() == reflect.Struct && v.IsZero():
				picked[name] = nil
			default:
				picked[name] = v.Interface()
			}
		}
	}
	return picked
}

func (x *exporter[T]) one(row T) error { return x.write(x.pick(row)) }

func (x *exporter[T]) list(rows []T) error {
	picked := make([]map[string]any, len(rows))
	for i, row := range rows {
		picked[i] = x.pick(row)
	}
	return x.write(picked)
}

func (x *exporter[T]) write(value any) error {
	text, err := render.JSON(value)
	switch {
	case err != nil:
		return err
	case x.jq != "":
		text, err = x.filter(text, x.jq)
	case x.template != "":
		text, err = x.format(text, x.template)
	}
	if err != nil {
		return err
	}
	return x.print("%s", text)
}

// filter applies a jq expression, which may turn escaped text back into raw.
func (a *app) filter(input, expression string) (string, error) {
	var out strings.Builder
	if err := jq.Evaluate(strings.NewReader(input), &out, expression); err != nil {
		return "", jqError(err)
	}
	if a.terminal.IsTerminalOutput() {
		return render.Clean(out.String()), nil
	}
	return out.String(), nil
}

func (a *app) format(input, text string) (string, error) {
	var out strings.Builder
	t := template.New(&out, a.width(), a.terminal.IsColorEnabled())
	err := t.Parse(text)
	if a.terminal.IsTerminalOutput() {
		// The template's own colours must survive, so the data is cleaned instead.
		input = render.CleanJSON(input)
	}
	if err == nil {
		err = errors.Join(t.Execute(strings.NewReader(input)), t.Flush())
	}
	return out.String(), templateError(err)
}
