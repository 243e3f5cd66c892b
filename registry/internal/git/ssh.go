package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/promptspm/prompts/schema"
)

// An sshProgram is the user's SSH client and its option syntax.
type sshProgram struct {
	argv    []string
	name    string // of the executable, in lower case
	variant string // as in git's ssh.variant
}

var getFirstWordPattern = schema.CompileLazily(`^\s*(?:"([^"]*)"|'([^']*)'|(\S*))`)

// findSSHProgram finds the program as git does.
func (c *Client) findSSHProgram(ctx context.Context, cfg config, host string) (sshProgram, error) {
	commandLine := cfg.getString("core.sshcommand", nil, "GIT_SSH_COMMAND")
	return c.sshProgramCache.getOrCompute(commandLine, func() (sshProgram, error) {
		path := cmp.Or(os.Getenv("GIT_SSH"), "ssh")
		p := sshProgram{argv: []string{path}, variant: cfg.getString("ssh.variant", nil, "GIT_SSH_VARIANT")}
		if commandLine != "" {
			script := commandLine + ` "$@"`
			path = strings.Join(getFirstWordPattern().FindStringSubmatch(commandLine)[1:], "")
			if _, err := exec.LookPath(path); err == nil && !strings.ContainsAny(commandLine, ";&|\n") {
				script = "exec " + script // so that killing the process kills ssh, not only its shell
			}
			p.argv = []string{"sh", "-c", script, commandLine}
		}
		if _, err := exec.LookPath(p.argv[0]); err != nil { // Git for Windows bundles its own sh and ssh
			return p, fmt.Errorf("SSH without %s on the PATH %w", p.argv[0], errNeedsGit)
		}
		p.name = strings.TrimSuffix(strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:]), ".exe")
		switch {
		case p.variant != "" && p.variant != "auto":
		case slices.Contains([]string{"ssh", "plink", "tortoiseplink"}, p.name):
			p.variant = p.name
		default:
			probeCtx := newWatchdog(ctx, c.getDefaultRate())
			defer probeCtx.releaseTimer()
			if p.variant = "ssh"; c.newCommand(probeCtx, p.argv[0], append(slices.Clone(p.argv[1:]), "-G", host)...).Run() != nil {
				p.variant = "simple"
			}
		}
		return p, ctx.Err()
	})
}

func (p sshProgram) buildArgs(addr address, service string, interactive bool) ([]string, error) {
	args, portFlag := slices.Clone(p.argv[1:]), "-P"
	switch p.variant {
	case "simple":
		if addr.port != "" {
			return nil, schema.Errorf("the SSH command %s does not accept a port", p.name).WithHint("if it accepts OpenSSH's options: git config --global ssh.variant ssh")
		}
	case "plink", "putty", "tortoiseplink":
		if !interactive || p.variant == "tortoiseplink" {
			args = append(args, "-batch")
		}
	default:
		args, portFlag = append(args, "-o", "SendEnv=GIT_PROTOCOL"), "-p"
		// BatchMode would also disable SSH_ASKPASS and wrappers such as sshpass, which need no terminal.
		if !interactive && p.name == "ssh" && os.Getenv("SSH_ASKPASS") == "" {
			args = append(args, "-o", "BatchMode=yes")
		}
	}
	if addr.port != "" {
		args = append(args, portFlag, addr.port)
	}
	quoted := strings.NewReplacer(`'`, `'\''`, `!`, `'\!'`).Replace(addr.path)
	return append(args, addr.host, service+" '"+quoted+"'"), nil
}

// ssh substitutes the host into shell commands of ssh_config, such as ProxyCommand.
var getSafeHostPattern = schema.CompileLazily(`^[\pL\pN_.@:+%=,~-]+$`)

func (c *Client) newSSHDialer(cfg config, addr address) dialer {
	return func(ctx context.Context, service string) (*session, error) {
		if !getSafeHostPattern().MatchString(addr.host) {
			return nil, fmt.Errorf("%q is not a valid SSH host", addr.host)
		}
		program, err := c.findSSHProgram(ctx, cfg, addr.host)
		if err != nil {
			return nil, err
		}
		args, err := program.buildArgs(addr, service, c.Interactive)
		if err != nil {
			return nil, err
		}
		sessionCtx, killProcess := context.WithCancel(context.WithoutCancel(ctx)) // the session outlives this call
		cmd := c.newCommand(sessionCtx, program.argv[0], args...)
		if service == uploadPack {
			cmd.Env = append(cmd.Env, "GIT_PROTOCOL=version=2")
		}
		var stderr tailBuffer
		cmd.Stderr = &stderr
		stdin, inErr := cmd.StdinPipe()
		stdout, outErr := cmd.StdoutPipe()
		if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
			killProcess()
			return nil, fmt.Errorf("starting ssh: %w", err)
		}
		waitForProcess := sync.OnceValue(cmd.Wait) // which closes the pipes
		return &session{
			Reader: stdout, WriteCloser: stdin, mayPrompt: c.Interactive,
			abortSession: func() { killProcess(); _ = waitForProcess() },
			waitForExit: func() error {
				defer time.AfterFunc(time.Second, killProcess).Stop()
				stdin.Close()
				if err := waitForProcess(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
					return classifySSHError(stderr.String(), addr)
				}
				return nil
			},
		}, nil
	}
}

var getDisconnectPattern = schema.CompileLazily(`(?i)^$|connection (reset|closed|to \S+ closed)|broken pipe|exchange_identification`)

// classifySSHError converts the stderr of a failed session to an error.
func classifySSHError(stderr string, addr address) error {
	sshCommand := "ssh " + addr.host
	if addr.port != "" {
		sshCommand = "ssh -p " + addr.port + " " + addr.host
	}
	switch {
	case strings.Contains(stderr, "Host key verification failed"):
		return schema.Errorf("%s", stderr).WithHint("check the host's key and accept it, by running: %s", sshCommand)
	case strings.Contains(stderr, "Permission denied ("):
		return schema.Errorf("%s", stderr).WithHint("load your key with ssh-add, and check that the server authorizes it: %s", sshCommand)
	case strings.HasPrefix(stderr, "ssh: "):
		return schema.Errorf("%s", stderr).WithHint("check the URL and your network: %s", sshCommand)
	case getDisconnectPattern().MatchString(stderr):
		return transientError{error: errors.New(cmp.Or(stderr, errConnectionClosed.Error()))}
	}
	return newRemoteError(stderr)
}
