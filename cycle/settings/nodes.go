package settings

import (
	"iter"
	"slices"

	"go.yaml.in/yaml/v3"
)

// nullTag is the tag of a YAML node that has no value.
const nullTag = "!!null"

// resolveAlias returns the node that an alias stands for, or any other node as it is.
func resolveAlias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isListOfScalars(n *yaml.Node) bool {
	nested := func(item *yaml.Node) bool { return resolveAlias(item).Kind != yaml.ScalarNode }
	return n.Kind == yaml.SequenceNode && !slices.ContainsFunc(n.Content, nested)
}

// expandAliases replaces each alias below n with a copy of its value, so that one value
// can be changed or removed without affecting those that referred to it.
func expandAliases(n *yaml.Node) {
	for i, child := range n.Content {
		expandAliases(child)
		if child.Kind != yaml.AliasNode {
			continue
		}
		value := *child.Alias
		value.Anchor = ""
		value.HeadComment = child.HeadComment
		value.LineComment = child.LineComment
		value.FootComment = child.FootComment
		n.Content[i] = &value
	}
}

// pairs yields the keys and values of a mapping, with aliases resolved.
func pairs(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			if !yield(mapping.Content[i], resolveAlias(mapping.Content[i+1])) {
				return
			}
		}
	}
}
