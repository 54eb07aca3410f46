#!/usr/bin/env bats
# The output of jobs that run as pods. The kubelet looks at a log every ten seconds, rotates it past
# 10 MiB, and keeps four old files.
# shellcheck disable=SC2016 # jobs and scripts expand their own variables

load ../lab/kubernetes

setup_file() { K8S_LAB_SYSTEM_RUNTIME_NODE=node2 cluster_up 2; }

# A job's script: `burst N` prints 12 MB in which no two lines are alike.
BURST='burst() { seq ${1}00000 ${1}99999 | sed "s/.*/&&&&/;s/.*/&&&&/"; }; '

log_files() { find "$LAB/node1/log/pods/${SPACE}_"* -name "$1" 2>/dev/null | wc -l; }
at_least() { (($("${@:2}") >= $1)); }
expected_of() { bash -c "${1//sleep/:}"; }

@test "output far past what the kubelet keeps arrives whole and once, though its follower is killed" {
    use_real_node
    use_cluster
    # Each burst is more than the kubelet's 10 MiB, and it rotates a log every ten seconds.
    weir submit --image busybox -oo out sh -c 'seq 1 400000; sleep 15; seq 400001 800000; sleep 15; printf end'
    await 180 matches end tail -n 1 out
    await_named sh state DONE
    cmp out <(seq 1 800000 && printf end)
    matches null job_field 1 reason

    weir submit --image busybox -J cut -o cut sh -c 'seq 1 1000; trap "echo bye; exit" TERM; while :; do sleep 1; done'
    await 90 matches 1000 tail -n 1 cut
    local pid
    for pid in $(pgrep -f 'kubectl.*/log..*follow=true'); do
        ! grep -qz "^WEIR_SPOOL=$WEIR_SPOOL\$" "/proc/$pid/environ" || kill -9 "$pid"
    done
    weir cancel 2
    await_named cut state EXIT
    cmp cut <(seq 1 1000 && echo bye)
    await 90 matches '' ls "$WEIR_SPOOL/pod-logs/k8s"
}

@test "a log that is rotated before anything reads it arrives whole, from single passes" {
    use_real_node
    use_cluster '[cluster]' 'kick = no'
    local script=$BURST'burst 1; sleep 12; burst 2; sleep 12; printf end'
    weir submit --image busybox -oo out sh -c "$script"
    await 90 after_pass matches '?*' api api/v1 pods '.items[].spec.nodeName // ""'
    await 90 matches Succeeded api api/v1 pods '.items[].status.phase'
    matches 1 log_files '*.gz'
    await 90 after_pass matches DONE job_field 1 state
    cmp out <(expected_of "$script")
    matches null job_field 1 reason
}

@test "a job says so if the kubelet has removed a part of its log before anything read it" {
    use_real_node
    use_cluster '[cluster]' 'kick = no'
    weir submit --image busybox -oo out sh -c "$BURST"'for i in 1 2 3 4 5; do burst $i; sleep 12; done'
    await 90 after_pass matches '?*' api api/v1 pods '.items[].spec.nodeName // ""'
    await 180 matches Succeeded api api/v1 pods '.items[].status.phase'
    await 90 after_pass matches DONE job_field 1 state
    matches '*may have been rotated away unread' job_field 1 reason
    cmp out <(bash -c "$BURST"'for i in 2 3 4 5; do burst $i; done')
}

@test "files that the kubelet removes while they wait their turn arrive whole, in order and once" {
    use_real_node
    use_cluster '[cluster]' 'host_timeout = 120'
    intercept "if [[ \$* == */0.log.* ]]; then $AS_WEIR \"\$@\" |
        { until [[ -e hurry ]]; do dd bs=16k count=1 status=none; sleep 0.2; done; cat; }; exit; fi"
    # Each part ends within a line, and so do most of the kubelet's files.
    local script='sleep 3; for i in $(seq 10 75); do seq ${i}0000 ${i}9999 | sed "s/.*/&&&&&&&&/;s/.*/&&&/"
        printf part; sleep 1; done; echo; sleep 600'
    weir submit --image busybox -oo out sh -c "$script"
    await 120 at_least 6 grep -c '/0.log.2' calls
    touch hurry
    expected_of "$script" >expected
    await 180 cmp -s out expected
    weir cancel 1
    await_named sh state EXIT
    cmp out expected
    [[ $(job_field 1 reason) != *rotated* ]]
}

@test "a line that is unfinished when its log is rotated is shown as it grows, and arrives whole" {
    use_real_node
    use_cluster
    # shellcheck disable=SC2016
    local script='sleep 3; for i in 1 2 3 4; do seq ${i}0000000 ${i}1400000 | tr -d "\n"; sleep 12; done'
    weir submit --image busybox -oo out sh -c "$script"
    await 90 test -s out
    matches RUN job_field 1 state
    await_named sh state DONE
    cmp out <(bash -c "${script//sleep/:}")
    matches null job_field 1 reason
}

shells_keep_their_last_lines() {
    printf '%s\n' '#!/bin/bash' 'exec seq 1 200000' >script
    weir submit --image busybox -J line -o line.out sh -c 'seq 1 200000 >&2; exit 3'
    weir submit --image busybox -J script -o script.out -f script
    await_named line exit_code 3
    await_named script state DONE
    cmp line.out <(seq 1 200000)
    cmp script.out <(seq 1 200000)
    matches null named script reason
}

@test "a job that exits while it prints at full speed keeps its last lines and its exit code" {
    use_real_node
    use_cluster
    shells_keep_their_last_lines
    weir submit --image busybox -J program -o program.out seq 1 2500000
    await_named program state DONE
    cmp program.out <(seq 1 2500000)
    matches null named program reason
}

@test "where containerd cuts logs short, a shell's is whole, and another program's job names the node" {
    [[ $(kubectl get node node2 -o 'jsonpath={..containerRuntimeVersion}') == containerd://1.6.20* ]] ||
        skip "needs Debian 12's containerd"
    use_real_node node2
    use_cluster
    shells_keep_their_last_lines
    weir submit --image busybox -J program -o program.out seq 1 200000
    await_named program state DONE
    matches 'its output may be incomplete: the containerd of node2 is too old*' named program reason

    weir submit --image busybox -J ended -o ended.out awk 'BEGIN { print "up"; fflush(); system("sleep 600") }'
    await 90 test -s ended.out
    weir cancel -J ended
    await_named ended reason 'cancelled*; its output may be incomplete: *'
}

@test "each task of a gang has its output whole and in order" {
    use_real_node
    use_cluster
    # A line of 32 bytes never straddles two writes, so no rotation cuts it.
    RUN='seq 100000 699999 | sed "s/^/$RANK is the task of a line: /"' parallel_job gang '' 'all 2 100m' >gang.yaml
    weir submit -m k8s -o out -f gang.yaml
    await_named gang state DONE
    local rank
    for rank in 0 1; do
        cmp <(grep "^$rank " out) <(seq 100000 699999 | sed "s/^/$rank is the task of a line: /")
    done
    matches '1200000 out' wc -l out
}

# submit_restarting SECONDS: its sidecar fails twice, that long after it has printed. The job then
# goes on for as many minutes.
submit_restarting() {
    local side='cd $WEIR_SCRATCH; echo >>runs; run=$(wc -l <runs); seq 1 1000 | sed "s/^/side $run /"
        [ $run = 3 ] || { sleep $0; exit 1; }; touch ready; trap exit TERM; sleep 600 & wait'
    jq -n --arg side "$side" --arg seconds "$1" '{apiVersion: "v1", kind: "Pod", metadata: {name: "pair"},
        spec: {restartPolicy: "Never",
        initContainers: [{name: "side", image: "busybox", restartPolicy: "Always", command: ["sh", "-c", $side, $seconds]}],
        containers: [{name: "main", image: "busybox", command: ["sh", "-c",
            "until [ -e $WEIR_SCRATCH/ready ]; do sleep 1; done; sleep ${0}m", $seconds]}]}}' >pod.json
    weir submit -m k8s -o out -f pod.json
}

@test "a sidecar that is started again has the output of each of its runs, once" {
    use_real_node
    use_cluster
    submit_restarting 10
    await 180 matches 'side 3 1000' tail -n 1 out
    weir cancel 1
    await_named pair state EXIT
    cmp out <(for run in 1 2 3; do seq -f "side $run %g" 1 1000; done)
    [[ $(job_field 1 reason) != *incomplete* ]]
}

@test "a job says so if the kubelet has removed a run of its sidecar before anything read it" {
    use_real_node
    use_cluster '[cluster]' 'kick = no'
    submit_restarting 0
    await 90 after_pass matches '?*' api api/v1 pods '.items[].spec.nodeName // ""'
    await 180 matches Succeeded api api/v1 pods '.items[].status.phase'
    await 90 matches 1 log_files 0.log # that of the main container
    await 90 after_pass matches DONE job_field 1 state
    matches '*may have been rotated away unread' job_field 1 reason
    cmp <(tail -n 1000 out) <(seq -f 'side 3 %g' 1 1000)
}

@test "an init container's rotated log comes whole, before the job's own" {
    use_real_node
    use_cluster
    local script=$BURST'burst 1; sleep 11; burst 2'
    jq -n --arg script "$script" '{apiVersion: "v1", kind: "Pod", metadata: {name: "both"}, spec: {restartPolicy: "Never",
        initContainers: [{name: "first", image: "busybox", command: ["sh", "-c", $script]}],
        containers: [{name: "main", image: "busybox", command: ["sh", "-c", "echo main"]}]}}' >pod.json
    weir submit -m k8s -o out -f pod.json
    await_named both state DONE
    cmp out <(expected_of "$script; echo main")
    matches null job_field 1 reason
}

@test "where kubelets do not list their files, a small log is whole and a large one is doubted" {
    use_real_node
    use_cluster
    intercept '[[ $* != */proxy/* ]] || set -- "$@" --as=nobody'
    weir submit --image busybox -J small -o small.out sh -c 'seq 1 50000; sleep 3; echo end'
    weir submit --image busybox -J large -o large.out sh -c "$BURST"'sleep 3; burst 1'
    await_named small state DONE
    await_named large state DONE
    cmp small.out <(seq 1 50000 && echo end)
    matches null named small reason
    matches '*its kubelet does not list its files' named large reason
}
