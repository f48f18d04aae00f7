// Package manual has only tests. They check the manual's links, and run the commands in the README, the guides and
// the troubleshooting page through the real gh, against the GitHub stand-in.
//
// In a block marked "console", a line that starts with "$ " is a command, which must succeed. If lines follow it, they
// must be what it prints on a terminal of 80 columns, apart from values such as ids and ages. A test runs a page's
// commands in order, and between them plays the part of CI, of a person or of the harness.
package manual
