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

// fieldsAnnotation is the key under which the --json flag lists its fields, for the help.
const fieldsAnnotation = "fields"

// exporter implements --json, --jq and --template as gh has them, for values of one struct type.
type exporter[T any] struct {
	app   *app
	flags *pflag.FlagSet

	fields   []string
	jq       string
	template string
	// jqWithoutJSON lets --jq be used without --json. It is for commands that print JSON Lines anyway.
	jqWithoutJSON bool
}

// newExporter declares the three flags.
func newExporter[T any](a *app, flags *pflag.FlagSet) *exporter[T] {
	x := &exporter[T]{app: a, flags: flags}
	flags.StringSliceVar(&x.fields, "json", nil, "Output JSON with these `fields`")
	flags.StringVarP(&x.jq, "jq", "q", "", "Filter JSON output with a jq `expression`")
	flags.StringVarP(&x.template, "template", "t", "", "Format JSON output with a Go `template`")
	flags.Lookup("json").Annotations = map[string][]string{fieldsAnnotation: jsonFieldNames[T]()}
	return x
}

// enabled reports whether --json was given.
func (x *exporter[T]) enabled() bool { return len(x.fields) > 0 }

// validate checks the flags. A command calls it first, so that a mistake in them is found before anything is changed.
func (x *exporter[T]) validate() error {
	known := jsonFieldNames[T]()
	for i, field := range x.fields {
		x.fields[i] = strings.TrimSpace(field)
		if !slices.Contains(known, x.fields[i]) {
			return fieldsError(fmt.Sprintf("unknown JSON field %q%s", field, ref.Suggest(field, known)), known)
		}
	}

	needsJSON := x.template != "" || x.jq != "" && !x.jqWithoutJSON
	switch {
	case x.jq != "" && x.template != "":
		return errors.New("the output can be formatted only one way; use either --jq or --template")
	case needsJSON && !x.enabled():
		return errors.New("--jq and --template work on JSON output; add --json with the fields they need")
	case (x.enabled() || x.jq != "") && x.flags.Changed("format"):
		return errors.New("--format prints whole events; use either it or --json and --jq")
	case x.jq != "":
		return validateJQ(x.jq)
	}
	return templateError(template.New(io.Discard, defaultWidth, false).Parse(x.template))
}

// printOne prints a value as a JSON object.
func (x *exporter[T]) printOne(value T) error { return x.print(x.selectFields(value)) }

// printList prints values as a JSON array.
func (x *exporter[T]) printList(values []T) error {
	objects := make([]map[string]any, len(values))
	for i, value := range values {
		objects[i] = x.selectFields(value)
	}
	return x.print(objects)
}

// selectFields returns the fields that --json asks for. Unlike the struct's own encoding, it includes empty ones.
func (x *exporter[T]) selectFields(value T) map[string]any {
	object := map[string]any{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		name := jsonName(field)
		if !slices.Contains(x.fields, name) {
			continue
		}

		switch v := reflect.ValueOf(value).FieldByIndex(field.Index); {
		case v.Kind() == reflect.Slice && v.IsNil():
			object[name] = json.RawMessage("[]")
		case v.Kind() == reflect.Struct && v.IsZero():
			object[name] = nil
		default:
			object[name] = v.Interface()
		}
	}
	return object
}

// print encodes a value as JSON, applies --jq or --template, and prints the result.
func (x *exporter[T]) print(value any) error {
	text, err := render.JSON(value)
	if err != nil {
		return err
	}

	switch {
	case x.jq != "":
		text, err = x.app.applyJQ(text, x.jq)
	case x.template != "":
		text, err = x.app.applyTemplate(text, x.template)
	}
	if err != nil {
		return err
	}
	return x.app.print(text)
}

// jsonFieldNames returns the sorted JSON names of a struct's fields.
func jsonFieldNames[T any]() (names []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if name := jsonName(field); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// fieldsError returns an error that lists the fields to choose from.
func fieldsError(cause string, names []string) error {
	return fmt.Errorf("%s; choose from:\n%s", cause, strings.Join(names, "\n"))
}

// printJSONLines prints each value as a line of JSON, through the jq expression if there is one.
func printJSONLines[T any](a *app, values []T, jqExpression string) error {
	var text strings.Builder
	for _, value := range values {
		line, err := render.JSON(value)
		if err == nil && jqExpression != "" {
			line, err = a.applyJQ(line, jqExpression)
		}
		if err != nil {
			return err
		}
		text.WriteString(line)
	}
	return a.print(text.String())
}

// validateJQ compiles an expression without running it, by defining it as a function that is never called.
func validateJQ(expression string) error {
	err := jq.Evaluate(strings.NewReader("null"), io.Discard, "def check: "+expression+"\n; empty")
	if err == nil {
		return nil
	}
	// The error of the bare expression points into the text as it was typed.
	return jqError(cmp.Or(jq.Evaluate(strings.NewReader("null"), io.Discard, expression), err))
}

// applyJQ filters JSON with a jq expression. jq prints strings unescaped, so its output is cleaned for a terminal.
func (a *app) applyJQ(input, expression string) (string, error) {
	var out strings.Builder
	if err := jq.Evaluate(strings.NewReader(input), &out, expression); err != nil {
		return "", jqError(err)
	}
	if a.terminal.IsTerminalOutput() {
		return render.Clean(out.String()), nil
	}
	return out.String(), nil
}

func jqError(err error) error { return fmt.Errorf("--jq failed; correct the expression: %w", err) }

// applyTemplate formats JSON with a Go template.
func (a *app) applyTemplate(input, templateText string) (string, error) {
	var out strings.Builder
	tmpl := template.New(&out, a.width(), a.terminal.IsColorEnabled())
	if err := tmpl.Parse(templateText); err != nil {
		return "", templateError(err)
	}

	if a.terminal.IsTerminalOutput() {
		// Cleaning the output would destroy the template's own colours, so the input is cleaned.
		input = render.CleanJSON(input)
	}
	err := errors.Join(tmpl.Execute(strings.NewReader(input)), tmpl.Flush())
	return out.String(), templateError(err)
}

// templateError adds a next step to an error from a template. It returns nil for nil.
func templateError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("--template failed: %w; `gh help formatting` describes templates", err)
}
