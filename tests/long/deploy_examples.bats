#!/usr/bin/env bats
# The scripts of IBM's five examples, unchanged, against a deployed pod scheduler. Only their
# manifests' sleeps and CPU requests are shortened. MXJ makes the lab's node scarce.

load deploy

NAME=lsf-ibm-spectrum-computing-prod
HOSTS_FILE=/opt/ibm/lsfsuite/lsf/conf/lsbatch/myCluster/configdir/lsb.hosts

setup() {
    need_shared
    TEST_TIME_LIMIT=1200 begin_lab_test
    export SPACE=ibm-lsf-tp
    [[ -d $LAB/volumes/lsfvol ]] || lab volume lsfvol
    scaled example-pod-sched.yaml | sed "s/clustername: .*/clustername: $NAME/" | deploy -f - &>deployed
    await_master "$NAME"
    lab run kubectl delete --namespace default jobs,pods --all --force --grace-period=0
    eventually 0 on_master sh -c 'weir jobs -u all --json | grep -c "\"id\""'
}

# use_example NAME SECONDS [SED_SCRIPT]: a copy, whose pods of one minute take that long.
use_example() {
    cp "$SHARED/sources/lsf-kubernetes/examples/$1"/* .
    chmod u+wx ./*
    sed -i -e "s/\"sleep\", \"60\"/\"sleep\", \"$2\"/" -e "${3:-}" \
        -e '/requests:/,/limits:/s/cpu: 1/cpu: 10m/' ./*.y*ml
}

# script SECONDS FILE
script() { TERM=dumb lab run timeout "$1" "./$2"; }

# As the README on preemption says to.
set_mxj() {
    on_master sed -i "s/^default [^ ]*/default $1/" "$HOSTS_FILE"
    on_master badmin mbdrestart
    eventually "*node1 * - * $1 *" on_master bhosts
}

# set_queue NAME 'KEY = VALUE'...: in place of its windows and limits.
set_queue() {
    local lines
    printf -v lines '\\n%s' "${@:2}"
    edit_map "$NAME-queues" "/^QUEUE_NAME = $1/,/^End/{/WINDOW\|RUNLIMIT\|JOB_CONTROLS/d}
        s/^QUEUE_NAME = $1/&$lines/"
}

# pods FILTER: what jq makes of the examples' pods, each with its name, phase and container's times.
pods() {
    lab run kubectl get --raw /api/v1/namespaces/default/pods | jq -r ".items | map({
        name: .metadata.name, phase: .status.phase, created: .metadata.creationTimestamp,
        bound: (.status.conditions // [] | map(select(.type == \"PodScheduled\" and .status == \"True\")))[0].lastTransitionTime,
        start: .status.containerStatuses[0].state.terminated.startedAt,
        end: .status.containerStatuses[0].state.terminated.finishedAt}) | $1"
}

# count PREFIX PHASE
count() { pods "map(select((.name | startswith(\"$1\")) and .phase == \"$2\")) | length"; }

# stamps PREFIX FIELD: a jq expression for the list of them.
stamps() { echo "map(select(.name | startswith(\"$1\")).$2 | values)"; }

@test "Pod_Dependencies: each pod starts after those that it names have ended" {
    use_example Pod_Dependencies 2 's/"120"/"10"/; s/"300"/"30"/'
    script 120 runtest.sh
    eventually 5 count jdpod Succeeded
    local pair
    for pair in 1:3 3:4 4:5 2:5; do
        matches true pods "$(stamps "jdpod-${pair%:*}" end)[0] <= $(stamps "jdpod-${pair#*:}" start)[0]"
    done
    matches true pods "$(stamps jdpod-2 start)[0] < $(stamps jdpod-1 end)[0]"
    # The script counts Jobs, whose status lags behind that of their pods.
    lab run kubectl wait --namespace default --for=condition=Complete jobs --all --timeout=120s
    run -124 script 5 completions.sh
    [[ ${lines[1]} == *,5 ]]
    script 60 cleanup.sh
}

@test "Pod_Priority_and_Preemption: urgent pods go ahead of waiting ones, and none is killed" {
    use_example Pod_Priority_and_Preemption 4
    sed -i 's/"sleep", "4"/"sleep", "20"/' low-priority-non-preempt.yml
    set_mxj 5
    script 180 priority-test-non-preempt.sh <<<1
    eventually '[1-5]' count ppnp-high Running
    script 400 completions.sh
    grep -E ',priority,[1-9][0-9]*,[0-9]+,[1-5],normal,[0-9]+,[1-9]' test-output.csv
    matches 20 count ppnp-high Succeeded
    # No pod of the normal queue got a place between the first urgent pod and the last.
    matches 0 pods "($(stamps ppnp-high bound) | min) as \$first | ($(stamps ppnp-high bound) | max) as \$last |
        $(stamps ppnp-low bound) | map(select(. > \$first and . < \$last)) | length"
    matches 0 on_master sh -c 'bjobs -a -u all -q normal -o stat | grep -c EXIT || :'
    script 120 cleanup.sh
}

@test "Pod_Priority_and_Preemption: urgent pods take the places of idle ones, which come back" {
    use_example Pod_Priority_and_Preemption 4
    set_mxj 5
    script 180 priority-test-preempt.sh <<<1
    eventually '*priority * 20 *' on_master bqueues priority
    script 400 completions.sh
    grep -E ',priority,[1-9][0-9]*,[0-9]+,[1-5],.*,idle,10,10,0,' test-output.csv
    matches 20 count ppnp-high Succeeded
    eventually 5 count ppnp-low Running
    matches '' lab run kubectl get -n default job ppnp-low-1 -o 'jsonpath={.status.failed}'
    script 120 cleanup.sh
}

@test "Resource_Sharing: gold gets more places than silver, and silver than bronze" {
    use_example Resource_Sharing 12
    set_mxj 13
    script 120 runtest.sh <<<3
    script 600 completions.sh
    cat test-output.csv
    eventually 90 count sharepod Succeeded
    # When gold's last pod is placed, the others have had about 3 and 1 for each 9 of its, and
    # the 3 and 10 places that they took before gold's first pod was made.
    local group placed=()
    for group in silver bronze; do
        placed+=("$(pods "($(stamps sharepod-gold bound) | max) as \$last |
            $(stamps "sharepod-$group" bound) | map(select(. <= \$last)) | length")")
    done
    echo "placed by then: ${placed[*]}"
    ((placed[0] >= 6 && placed[0] <= 20 && placed[1] <= 15))
    matches true pods "($(stamps sharepod-silver bound) | max) < ($(stamps sharepod-bronze bound) | max)"
    script 120 cleanup.sh
}

@test "Run_Limits: the queue's RUNLIMIT ends all ten pods" {
    use_example Run_Limits 60
    set_mxj 25
    run -1 script 60 runtest.sh
    [[ $output == *'does not have the RUNLIMIT'* ]]
    set_queue normal 'RUNLIMIT = 1'
    eventually '*RUNLIMIT*' on_master bqueues -l normal
    run -0 script 300 runtest.sh
    [[ $output == *,0,10,0*,0,0,0$'\nTest complete' ]]
    matches 10 on_master sh -c 'bjobs -a -u all -J "rljob-*" -o exit_reason | grep -c "run.*limit"'
    set_queue normal
}

# window FROM TO: in minutes since the epoch.
window() { echo "$(date -ud "@$(($1 * 60))" +%-H:%M)-$(date -ud "@$(($2 * 60))" +%-H:%M)"; }

@test "Run_Windows: pods wait for a run window and go with it; they outlive a dispatch window" {
    use_example Run_Windows 60 's/"3600"/"100"/'
    set_mxj 25
    local opens=$(((EPOCHSECONDS + 90) / 60)) runner closes
    set_queue night "RUN_WINDOW = $(window "$opens" $((opens + 1)))" 'JOB_CONTROLS = SUSPEND[SIGTERM]'
    eventually "*$(window "$opens" $((opens + 1)))*" on_master bqueues -l night
    script 900 runtest.sh >said 3>&- &
    runner=$!
    eventually 10 count rwjob Running
    matches true pods "$(stamps rwjob bound) | min | fromdate >= $opens * 60"
    eventually 10 count rwjob Pending
    eventually 0 count rwjob Running

    closes=$(((EPOCHSECONDS + 85) / 60))
    set_queue night "DISPATCH_WINDOW = $(window "$opens" "$closes")"
    wait "$runner"
    cat said
    [[ $(<said) == *'currently has: RUN_WINDOW'*,10,0,0*,0,0,10$'\nTest complete' ]]
    matches true pods "$(stamps rwjob end) | min | fromdate > $closes * 60"
    script 120 cleanup.sh
}
