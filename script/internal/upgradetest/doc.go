// Package upgradetest holds the tests that what the first release wrote keeps working under the present
// program, with no step by the user.
//
// TestReleasedHooksDeliver starts from a frozen sample of that release's hook files, and is part of
// script/test. TestUpgrade has the release's own binary write a whole home; script/test-upgrade runs it.
package upgradetest
