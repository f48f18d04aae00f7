package cmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/jq"
	"github.com/cli/go-gh/v2/pkg/tableprinter"
	"github.com/cli/go-gh/v2/pkg/template"
	"github.com/spf13/pflag"

	"gh-monitor/cmd/render"
	"gh-monitor/cycle/ref"
)

const fieldsAnnotation = "fields"

// exporter is gh's --json, --jq and --template, for rows of one type.
type exporter[T any] struct {
	*app
	fields       []string
	jq, template string
}

func newExporter[T any](a *app, flags *pflag.FlagSet) *exporter[T] {
	x := &exporter[T]{app: a}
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
	if !x.wanted() && x.jq+x.template != "" {
		return errors.New("--jq and --template work on JSON output; add --json with the fields they need")
	}
	return nil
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
		return "", fmt.Errorf("--jq failed: %w; mend the expression", err)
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
	if err != nil {
		return "", fmt.Errorf("--template failed: %w; `gh help formatting` describes templates", err)
	}
	return out.String(), nil
}

func (a *app) width() int {
	if width, _, err := a.terminal.Size(); err == nil && width > 0 {
		return width
	}
	return helpWidth
}

// table prints aligned columns on a terminal, and tab-separated values elsewhere.
// The first column is never cut, since it is what the next command takes.
func (a *app) table(header []string, rows [][]string) error {
	var out strings.Builder
	t := tableprinter.New(&out, a.terminal.IsTerminalOutput(), a.width())
	if len(rows) > 0 {
		t.AddHeader(header, tableprinter.WithColor(func(text string) string { return a.style().Paint(render.Dim, text) }))
	}
	for _, row := range rows {
		t.AddField(render.OneLine(row[0]), tableprinter.WithTruncate(nil))
		for _, cell := range row[1:] {
			t.AddField(render.OneLine(cell))
		}
		t.EndRow()
	}
	if err := t.Render(); err != nil {
		return err
	}
	return a.print("%s", out.String())
}
