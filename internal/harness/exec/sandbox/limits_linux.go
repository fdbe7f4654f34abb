package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const measureEvery = 250 * time.Millisecond

func machineMemory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // It fails only on a bad pointer.
	return int64(info.Totalram) * int64(info.Unit)
}

// limitResources measures the command as it runs. Cgroups need rights that few users have,
// and the kernel's other limits count address space, of which Go, Java and Chromium reserve plenty.
func (j *job) limitResources() {
	processes, memory := j.Limits.processes(), j.Limits.memory()
	j.Watch = append(j.Watch, func(ctx context.Context, pid int) (err error) {
		backstop(pid, processes)
		every(ctx, measureEvery, func() bool {
			family := familyOf(pid)
			switch {
			case len(family) > processes:
				err = fmt.Errorf("the command was ended for having more than %d processes; the owner can raise sandbox.limits.processes", processes)
			case resident(family) > memory && proportional(family) > memory:
				err = fmt.Errorf("the command was ended for using more than %d MB of memory; the owner can raise sandbox.limits.memory_mb", memory>>20)
			}
			return err == nil
		})
		return err
	})
}

// backstop is for what grows faster than it is measured: the kernel then refuses more
// processes, and ends the command first when memory runs out. Either may fail, as when it has already ended.
func backstop(pid, processes int) {
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte("1000"), 0)
	// The kernel's limit counts all of the user's threads, who has no more than the machine has.
	load, _ := os.ReadFile("/proc/loadavg")
	_, after, _ := strings.Cut(string(load), "/")
	var running uint64
	if _, err := fmt.Sscan(after, &running); err == nil {
		limit := running + uint64(threadsPerProcess*processes)
		_ = unix.Prlimit(pid, unix.RLIMIT_NPROC, &unix.Rlimit{Cur: limit, Max: limit}, nil)
	}
}

// familyOf returns the resident bytes of each process in a leader's session, or below one that is.
func familyOf(leader int) map[int]int64 {
	const parentField, sessionField, pagesField = 1, 3, 21
	entries, _ := os.ReadDir("/proc")
	sizes, children := map[int]int64{}, map[int][]int{}
	var queue []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) <= pagesField {
			continue
		}
		pages, _ := strconv.ParseInt(fields[pagesField], 10, 64)
		parent, _ := strconv.Atoi(fields[parentField])
		if sizes[pid] = pages * int64(os.Getpagesize()); fields[sessionField] == strconv.Itoa(leader) {
			queue = append(queue, pid)
		} else {
			children[parent] = append(children[parent], pid)
		}
	}
	family := map[int]int64{}
	for ; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		family[queue[0]] = sizes[queue[0]]
	}
	return family
}

func resident(family map[int]int64) (total int64) {
	for _, size := range family {
		total += size
	}
	return total
}

// proportional is dearer than [resident], but counts shared pages once, and leaves out mapped files, which can be dropped.
func proportional(family map[int]int64) (total int64) {
	for pid, size := range family {
		rollup, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
		if errors.Is(err, fs.ErrPermission) {
			total += size
		}
		for line := range strings.Lines(string(rollup)) {
			var name string
			var kilobytes int64
			if _, err := fmt.Sscan(line, &name, &kilobytes); err == nil && (name == "Pss_Anon:" || name == "Pss_Shmem:") {
				total += kilobytes << 10
			}
		}
	}
	return total
}
