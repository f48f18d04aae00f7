package teatest

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge/forgetest"
)

// Label attaches a label, creating it if need be.
func (w *World) Label(number int, label string) {
	w.t.Helper()
	if !slices.Contains(labelNames(w.get("labels")), label) {
		w.API(forgetest.Owner, http.MethodPost, "labels", object{"name": label, "color": "#cccccc"})
	}
	w.API(forgetest.Owner, http.MethodPost, fmt.Sprintf("issues/%d/labels", number), object{"labels": []string{label}})
}

// Unlabel takes a label off.
func (w *World) Unlabel(number int, label string) {
	w.t.Helper()
	for _, l := range w.get("issues/%d/labels", number).Array() {
		if l.Get("name").Str == label {
			w.API(forgetest.Owner, http.MethodDelete, fmt.Sprintf("issues/%d/labels/%s", number, l.Get("id")), nil)
		}
	}
}

// Labels lists an item's labels.
func (w *World) Labels(number int) []string {
	w.t.Helper()
	return labelNames(w.get("issues/%d/labels", number))
}

func labelNames(labels gjson.Result) []string {
	var all []string
	for _, l := range labels.Array() {
		all = append(all, l.Get("name").Str)
	}
	return all
}
