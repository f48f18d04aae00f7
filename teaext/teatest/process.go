package teatest

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"gh-monitor/cycle/forge/forgetest"
)

// command runs gitea through a shell script, in a process group of its own.
func (s *Server) command(ctx context.Context, script string, args ...string) *exec.Cmd {
	shell := []string{"-c", script, "sh", s.gitea, "--work-path", s.dir, "--config", s.configPath()}
	cmd := exec.CommandContext(ctx, "sh", append(shell, args...)...)
	cmd.WaitDelay = time.Second
	cmd.Dir = s.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "USER=" + runUser().Username}
	// Collecting garbage only when the heap is large shortens each start of gitea.
	cmd.Env = append(cmd.Env, "GOGC=off", "GOMEMLIMIT=512MiB")
	isolate(cmd, runUser())
	return cmd
}

// killOnStdinClose is a shell script that runs its arguments, and kills its process group when stdin closes.
// That happens however the test process ends, so Gitea never outlives it.
const killOnStdinClose = `exec 3<&0; (read -r _ <&3; kill -s KILL 0) & exec "$@" </dev/null 3<&-`

// launch starts Gitea and waits until it answers.
func (s *Server) launch() error {
	logPath := filepath.Join(s.dir, "gitea.log")
	log, err := os.Create(logPath)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := s.command(context.Background(), killOnStdinClose, "web")
	cmd.Stdout = log
	cmd.Stderr = log
	s.stdin, err = cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}

	whileRunning, cancel := context.WithCancel(context.Background())
	exited := make(chan struct{})
	s.exited = exited
	go func() {
		_ = cmd.Wait() // it ends by being killed
		cancel()
		close(exited)
	}()

	// Only this server has the account, so another one on the same port cannot be mistaken for it.
	ready := poll(whileRunning, func() bool {
		_, err := s.api(forgetest.Owner, http.MethodGet, "user", nil)
		return err == nil
	})
	if !ready {
		output, _ := os.ReadFile(logPath)
		return fmt.Errorf("gitea did not come up: %s", output)
	}
	return nil
}

// kill ends Gitea, if it is running, and waits for it to exit.
func (s *Server) kill() {
	if s.exited != nil {
		s.stdin.Close()
		<-s.exited
		s.exited = nil
	}
}
