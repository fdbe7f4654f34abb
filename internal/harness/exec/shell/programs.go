package shell

import "strings"

// The tables are keyed by [programName], followed by any subcommands.
var (
	// shellState are the builtins that change what later commands mean, or
	// evaluate their arguments.
	shellState = setOf(`., source, cd, pushd, popd, alias, unalias, set, unset, shopt, export, declare, typeset,
		local, readonly, let, read, readarray, mapfile, getopts, hash, enable, trap, umask, ulimit, wait, jobs,
		fc, history, bind, compgen, complete`)

	// wrappers run a command, or a program's text, given in their arguments or input.
	wrappers = setOf(`eval, exec, command, builtin, env, sudo, doas, su, sg, newgrp, runuser, pkexec, xargs,
		parallel, timeout, gtimeout, time, nice, ionice, nohup, setsid, stdbuf, unbuffer, watch, entr, flock,
		chroot, chrt, taskset, prlimit, setpriv, setarch, arch, nsenter, unshare, bwrap, firejail, fakeroot,
		busybox, toybox, strace, ltrace, perf, valgrind, gdb, lldb, hyperfine, script, expect, screen, tmux, at,
		batch, crontab, systemd-run, caffeinate, xcrun, xvfb-run, proxychains, torsocks, ssh, sshpass, ssh-agent,
		wsl, cmd, powershell, pwsh, awk, gawk, mawk, nawk, gsed, ed, ex, vi, vim, nvim, emacs, sqlite, psql, mysql,
		npx, pnpx, bunx, uvx, nix-shell, npm exec, npm x, npm explore, pnpm exec, pnpm dlx, yarn exec, yarn dlx,
		yarn node, yarn workspace, yarn workspaces, bun x, bun exec, deno eval, deno repl, uv run, uv tool run,
		pipx run, poetry run, pipenv run, pdm run, hatch run, conda run, mamba run, micromamba run, bundle exec,
		composer exec, rustup run, mise exec, mise x, direnv exec, nix run, nix shell, nix develop, docker run,
		docker exec, docker container run, docker container exec, docker compose run, docker compose exec,
		docker-compose run, docker-compose exec, podman run, podman exec, kubectl exec, kubectl run,
		kubectl debug, git bisect run, git submodule foreach, git filter-branch, git difftool, git mergetool,
		git config`)

	// runnerOptions are the options with which a program runs another, or does
	// something that its name would hide from the person granting it.
	runnerOptions = map[string]string{
		"find":       "-exec -execdir -ok -okdir -delete -fprint -fprint0 -fprintf -fls",
		"fd":         "-x -X --exec --exec-batch",
		"fdfind":     "-x -X --exec --exec-batch",
		"rg":         "--pre --hostname-bin",
		"sort":       "--compress-program",
		"split":      "--filter",
		"tar":        "-I -F --use-compress-program --to-command --checkpoint-action --info-script --new-volume-script --rsh-command",
		"zip":        "-T --unzip-command",
		"rsync":      "-e --rsh --rsync-path",
		"scp":        "-o -S",
		"man":        "-P -H --pager --html",
		"printf":     "-v",
		"test":       "-v",
		"go":         "-exec -toolexec -vettool -ldflags",
		"cargo":      "--config",
		"npm":        "--script-shell --node-options",
		"git":        "--exec --upload-pack --receive-pack",
		"git rebase": "-x",
		"git clone":  "-u -c --config",
		"git grep":   "-O --open-files-in-pager",
	}

	// runnerModules are Python's own wrappers.
	runnerModules = setOf(`timeit, pdb, code, runpy, trace, profile, cProfile, asyncio, IPython`)

	shells       = setOf(`sh, bash, dash, ash, ksh, mksh, zsh`)
	interpreters = setOf(`python, pypy, py, ipython, node, nodejs, tsx, ts-node, ruby, perl, php, lua, luajit,
		rscript, julia, java, groovy, elixir, tclsh, osascript, fish, csh, tcsh, nu`)

	// takesTargets are programs for which every argument names something to run.
	takesTargets = setOf(`make, gmake, just, task, rake, mvn, mvnw, gradle, gradlew`)

	hasSubcommands = setOf(`git, git stash, git remote, git worktree, git submodule, git bisect, git lfs, hg, svn,
		jj, gh, gh pr, gh issue, gh repo, gh run, gh release, gh workflow, gh auth, gh gist, gh secret, glab,
		glab mr, glab issue, glab repo, go, go mod, go work, go run, go tool, cargo, rustup, dotnet, swift, zig,
		flutter, dart, mix, bazel, npm, npm run, npm run-script, pnpm, pnpm run, yarn, yarn run, bun, bun run,
		deno, deno run, deno task, pip, pipx, pipenv, poetry, pdm, hatch, uv, uv pip, uv tool, conda, mamba,
		micromamba, gem, bundle, rails, composer, composer run, mise, mise run, direnv, nix, apt, apt-get, dnf,
		yum, apk, brew, snap, flatpak, docker, docker compose, docker container, docker image, docker volume,
		docker network, docker system, docker-compose, podman, kubectl, kubectl config, kubectl rollout, helm,
		terraform, tofu, pulumi, systemctl, launchctl, openssl, ohmo, ohmo gateway, ohmo config, oh`)

	// cloudTools have commands of any depth, with the verb last.
	cloudTools = setOf(`aws, az, gcloud`)
)

func setOf(list string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.SplitSeq(list, ",") {
		set[strings.TrimSpace(name)] = true
	}
	return set
}
