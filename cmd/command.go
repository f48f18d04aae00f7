package cmd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"gh-monitor/cycle/ref"
)

// command describes one command: its help, the arguments that it takes, and how to run it.
type command struct {
	name  string
	alias string
	// argsUsage shows the positional arguments in the usage line.
	argsUsage string
	// minArgs and maxArgs bound the number of positional arguments. maxArgs may be unlimited.
	minArgs, maxArgs int

	// short is its line in the list of commands, and long the text of its own help page.
	short, long string
	examples    string
	// appendix, if set, returns a last part of long. It is built only when the help is shown.
	appendix func() string

	// define declares the command's flags, and returns the function that runs it once they are parsed.
	define func(a *app, flags *pflag.FlagSet) runFunc
}

// unlimited is the maxArgs of a command that takes any number of arguments.
const unlimited = -1

// runFunc runs a command with its positional arguments.
type runFunc func(ctx context.Context, args []string) error

// commandGroup is a section of the list of commands.
type commandGroup struct {
	title    string
	commands []command
}

// commandGroups lists every command, in the order of the help.
func commandGroups() []commandGroup {
	return []commandGroup{
		{title: "Core commands", commands: []command{initCommand, cycleCommand, sendCommand, replyCommand, boardCommand}},
		{title: "Inbox commands", commands: []command{
			inboxCommand, ackCommand, claimCommand, cancelCommand, statusCommand, threadCommand, logCommand, stopCommand,
		}},
		{title: "Watch commands", commands: []command{watchCommand, subscribeCommand, unwatchCommand, linkCommand}},
		{title: "Harness commands", commands: []command{setupCommand, hookCommand, mcpCommand, serveCommand, webhookCommand}},
		{title: "Settings commands", commands: []command{trustCommand, configCommand, doctorCommand}},
	}
}

// findCommand returns the command with a name or alias.
func findCommand(name string) (command, error) {
	var names []string
	for _, group := range commandGroups() {
		for _, c := range group.commands {
			if c.name == name || c.alias == name {
				return c, nil
			}
			names = append(names, c.name)
		}
	}
	return command{}, fmt.Errorf("unknown command %q%s; `gh monitor --help` lists them", name, ref.Suggest(name, names))
}

// usage returns the command's usage line.
func (c command) usage() string {
	return strings.Join(strings.Fields("gh monitor "+c.name+" "+c.argsUsage+" [flags]"), " ")
}

// usageError returns an error about how the command was typed, with its usage line.
func (c command) usageError(cause string) error {
	if c.name == "" {
		return fmt.Errorf("%s; `gh monitor --help` lists the commands", cause)
	}
	return fmt.Errorf("%s; see `gh monitor %s --help`\nusage: %s", cause, c.name, c.usage())
}

func (c command) unexpectedArgument(arg string) error {
	return c.usageError(fmt.Sprintf("unexpected argument %q (put text that has spaces in quotes)", arg))
}

// optionalArg returns args[i], or an empty string if there are fewer arguments.
func optionalArg(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}

var subcommandAliases = map[string]string{"rm": "remove", "remove": "rm", "ls": "list"}

// parseSubcommand returns which of a command's subcommands a word names.
func parseSubcommand(word string, subcommands ...string) (string, error) {
	if meant := subcommandAliases[word]; slices.Contains(subcommands, meant) {
		return meant, nil
	}
	if !slices.Contains(subcommands, word) {
		return "", fmt.Errorf("unknown subcommand %q%s; use one of %s",
			word, ref.Suggest(word, subcommands), strings.Join(subcommands, ", "))
	}
	return word, nil
}
