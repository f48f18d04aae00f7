package cmd

var mcpCommands []command
