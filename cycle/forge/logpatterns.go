package forge

// A lineKind says how much a line of a log reveals about a failure.
type lineKind int

const (
	harmless   lineKind = iota
	trailer             // says only that something failed
	suspect             // an error, but one that a passing job may print too
	failedTest          // names a test that failed, and may not say why
	cause               // a diagnostic, a crash or the report of a failed test
	lineKindCount
)

// failurePatterns recognises the lines that report a failure. The first match decides.
var failurePatterns = newPatternTable([]pattern{
	// Trailers, which would otherwise pass for errors.
	{
		kind:       trailer,
		hints:      "exit code|exit status|exited",
		expression: `(?i)^\S*(error|process|command).*exit(ed with)? (code|status)`,
	},
	{
		kind:       trailer,
		hints:      "***",
		expression: `^\w*make(\[\d+\])?: \*\*\* (\[|Waiting)`,
	},
	{
		kind:       trailer,
		hints:      "npm err",
		expression: `^npm (ERR!|error) (A complete log|code (\d|ELIFE)|errno|path|command|Lifecycle)`,
	},
	{
		kind:       trailer,
		hints:      "error: ",
		expression: `^error: (could not compile|aborting due|test failed)`,
	},
	{
		kind:       trailer,
		hints:      "fail",
		expression: `^(FAIL($|\t)|FAILED \(|FAILURE: |test result: FAIL|(\[INFO\] )?(BUILD|Build) FAIL)`,
	},
	{
		kind:       trailer,
		hints:      "[error]",
		expression: `^\[ERROR\]($| (-> |To see |Re-run |For more |\[Help|COMPILATION|Tests run|\w+:$))`,
	},

	// General shapes: a diagnostic at a place in a file, a crash, something used up.
	{
		kind:       cause,
		hints:      " error",
		expression: `^(Error: )?\S+[:(]\d+[\d:,)]* ?[:-] (fatal )?error\b`,
	},
	{
		kind:       cause,
		hints:      hintPosition,
		expression: `^(Error: |\[ERROR\] |e: )?\S+\.\w+:(\d+:\d+:?|\[\d+,\d+\]) `,
	},
	{
		kind:       cause,
		hints:      "panic|fatal error",
		expression: `^(panic: |(?i:fatal error): |thread .* panicked at )`,
	},
	{
		kind:       cause,
		hints:      "assertion |segmentation|sanitizer",
		expression: `Assertion .* failed|Segmentation fault|ERROR: \w+Sanitizer`,
	},
	{
		kind:       cause,
		hints:      "of memory|outofmemory|no space",
		expression: `(?i:out of memory)|OutOfMemoryE|No space left on device`,
	},
	{
		kind:       cause,
		hints:      "killed",
		expression: `OOMKilled|^Killed$|\d Killed\b|signal: killed|Killed signal`,
	},
	{
		kind:       cause,
		hints:      "has timed out|has exceeded",
		expression: `has timed out after|has exceeded the maximum execution time`,
	},

	// Build tools and linters with a shape of their own.
	{ // rustc
		kind:       cause,
		hints:      "error[",
		expression: `^error\[\w+\]: `,
	},
	{ // ld
		kind:       cause,
		hints:      "undefined |multiple def",
		expression: `(?i)undefined (reference|symbol)|: multiple definition`,
	},
	{ // make, cmake
		kind:       cause,
		hints:      "***|cmake error",
		expression: `^(\w*make(\[\d+\])?|\S+:\d+): \*\*\* |^CMake Error`,
	},
	{ // eslint
		kind:       cause,
		hints:      "  error  ",
		expression: `^(Error: )? +\d+:\d+ +error  `,
	},
	{ // tsc, dotnet
		kind:       cause,
		hints:      "error ",
		expression: `^(.*: )?error [A-Z]{2,6}\d{3,5}: `,
	},
	{ // ruff
		kind:       cause,
		hints:      hintRuleCode,
		expression: `^[A-Z]{1,5}\d{3,4} [^\d\s]`,
	},
	{ // gradle
		kind:       cause,
		hints:      "what went wrong",
		expression: `^\* What went wrong:`,
	},

	// The heading of a failed test's report.
	{ // go
		kind:       cause,
		hints:      "--- fail|data race",
		expression: `^ *--- FAIL: |^WARNING: DATA RACE`,
	},
	{ // pytest
		kind:       cause,
		hints:      "___ ",
		expression: `^_{3,} .* _{3,}$`,
	},
	{ // unittest
		kind:       cause,
		hints:      "fail: |error: ",
		expression: `^(FAIL|ERROR): \w+ \([\w.]+\)`,
	},
	{ // jest, vitest, TAP
		kind:       cause,
		hints:      "● | fail  |not ok ",
		expression: `^ *(● .{8}|FAIL  .* > |not ok \d)`,
	},
	{ // mocha, rspec
		kind:       cause,
		hints:      ") ",
		expression: `^  \d+\) \S`,
	},
	{ // maven, dotnet
		kind:       cause,
		hints:      "<<< |  failed ",
		expression: `<<< (FAILURE|ERROR)!$|^  Failed \S+.* \[.*s\]$`,
	},

	// A failed test in a list of results.
	{
		kind:       failedTest,
		hints:      "fail",
		expression: `^ *(FAIL(ED)?\b|\[ *FAIL(ED)? *\])`,
	},
	{
		kind:       failedTest,
		hints:      " fail",
		expression: ` FAIL(ED)?( +\[.*\])?$`,
	},
	{
		kind:       failedTest,
		hints:      "✕|×|✗|✖|***",
		expression: `^ *[✕×✗✖] \D|Test +#\d+: .*\*\*\*`,
	},

	// Anything else that calls itself an error, or may be one.
	{
		kind:       suspect,
		hints:      "err|fatal|e: ",
		expression: `^(\W*|\S+: )((?i:error|fatal)[:\]]|ERROR\b|FATAL\b|npm (ERR!|error) |E: )`,
	},
	{
		kind:       suspect,
		hints:      "error|exception",
		expression: `^\s*(Caused by: |Exception in .*" )?[\w.:$]*(Error|Exception)( \[\w+\])?(:|$)`,
	},
	{
		kind:       suspect,
		hints:      "not found|no such file|denied",
		expression: `: (command )?not found$|No such file or dir|Permission denied`,
	},
	{ // the shell
		kind:       suspect,
		hints:      ": line ",
		expression: `^\S+: line \d+: `,
	},
	{
		kind:       suspect,
		hints:      "timed out|deadline exceeded",
		expression: ``,
	},
	{ // a formatter's or a generator's diff
		kind:       suspect,
		hints:      "@@ -",
		expression: `^@@ -\d`,
	},
})

// benignPatterns recognises the lines that are no failure, whatever else they say.
var benignPatterns = newPatternTable([]pattern{
	// A test that passed, was skipped or has only begun.
	{
		kind:       harmless,
		hints:      "✓|✔|√|ok|pass|skip",
		expression: `^\s*(✓|✔|√|ok\b|PASS|Passed |--- (PASS|SKIP)|\[ +OK \])`,
	},
	{
		kind:       harmless,
		hints:      "... ok|... ignored",
		expression: `\.\.\. (ok|ignored)$`,
	},
	{
		kind:       harmless,
		hints:      " passed| skipped| xfail|# todo|# skip",
		expression: ` (PASSED|SKIPPED|XFAIL|# TODO|# SKIP)\b`,
	},
	{
		kind:       harmless,
		hints:      "=== |# subtest|[ run",
		expression: `^(=== [A-Z]+ | *# Subtest: |\[ RUN )`,
	},

	// A warning or a note. Go's report of a data race is neither.
	{
		kind:       harmless,
		hints:      "warn|● console",
		expression: `^\W*((npm )?[wW]arn(ing)?\b|(npm )?WARN(ING)?\b($|[^:]|: [^D])|Console$)`,
	},
	{
		kind:       harmless,
		hints:      "warning|note|  required",
		expression: `^\s*(\S+: )?\S*\d[:)]* +(warning|note|required)\b`,
	},

	// A count of zero, and a command that the shell echoes.
	{
		kind:       harmless,
		hints:      "0 fail|0 error",
		expression: `^\W*(\w+:? )?0 (?i:failed|failures|errors)`,
	},
	{
		kind:       harmless,
		hints:      "+ echo|+ grep",
		expression: `^\+ `,
	},
})
