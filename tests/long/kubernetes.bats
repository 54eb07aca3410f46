#!/usr/bin/env bats
# The pod scheduler under faults, at length, and for other users. See tests/lab/kubernetes.bats.

load ../lab/kubernetes

setup_file() { cluster_up 1; }

# Puts a script before kubectl, which logs each call in `calls` and first runs these lines.
intercept() {
    printf '%s\n' '#!/bin/bash' "cd $PWD; echo \"\$*\" >>calls" "$@" "exec $AS_WEIR \"\$@\"" >kubectl.sh
    chmod 755 kubectl.sh
    printf '%s\n' '[hosts k8s]' "kubectl = $PWD/kubectl.sh" | configure
}

many_pods() {
    local i
    for ((i = $1; i <= $2; i++)); do pod "p$i" 'cpu: 10m' "${3:-}"; done
}

count_in() { weir jobs -a --json | jq "map(select(.state == \"$1\")) | length"; }

# Each pod is on its job's host, and carries its job's id.
pods_agree_with_jobs() {
    diff <(weir jobs --json | jq -r '.[] | select(.hosts != []) | "\(.name) \(.hosts[0]) \(.id)"' | sort) \
        <(api api/v1 pods '.items[] | "\(.metadata.name) \(.spec.nodeName) \(.metadata.annotations["lsf.ibm.com/jobId"])"' | sort)
}

@test "passes that are killed half-way, while users submit, bind each pod once and share no id" {
    { node a 8 && node b 8 && many_pods 1 30; } | create
    use_cluster '[cluster]' 'kick = no' '[hosts local]'
    # shellcheck disable=SC2016 # the script expands these
    intercept '[[ $1 != create || ! -e before ]] || { rm before; kill -KILL $PPID; exit; }' \
        '[[ $1 != create || ! -e midway ]] || { rm midway; head -c 2000 >half; kill -KILL $PPID; exec <half; }'
    touch before
    run -137 weir dispatch
    matches 30 count_in RUN
    has_bound '' 0
    touch midway
    run -137 weir dispatch
    await 90 after_pass pods_agree_with_jobs

    many_pods 31 130 | create &
    local creator=$! i
    for i in {1..100}; do weir submit -H true; done >ids &
    local submitter=$!
    for i in {1..12}; do lab run timeout -s KILL "$((i / 4)).$((RANDOM % 9 + 1))" weir dispatch --follow || :; done
    wait "$creator" "$submitter"
    await 90 after_pass pods_agree_with_jobs
    matches 130 count_in RUN
    diff <(sort ids) <(weir jobs --json | jq '.[] | select(.state == "PSUSP").id' | sort)
    [[ $(sort -u ids | wc -l) == 100 ]]
    weir admin fsck
}

@test "a conflicting binding, a deleted node and a refused binding each end consistently" {
    { node a 8 && node b 8 '' 'unschedulable: true' && pod one 'cpu: 1'; } | create
    use_cluster
    echo "{apiVersion: v1, kind: Binding, metadata: {name: one, namespace: $SPACE},
        target: {kind: Node, name: ${SPACE}b}}" | sed '1i---' >rival.yaml
    # shellcheck disable=SC2016
    intercept '[[ $1 != create || ! -e rival.yaml ]] || { kubectl create -f rival.yaml; rm rival.yaml; }' \
        '[[ $1 != create || ! -e refuse ]] || set -- "$@" --as=nobody'
    follow
    await_named one 'hosts[0]' "${SPACE}b"
    await 90 grep 'cannot bind pods.*already assigned' "$WEIR_SPOOL/dispatch.log"
    matches 0 host_field "${SPACE}a" used_slots

    kubectl delete node "${SPACE}b"
    await_host "${SPACE}b" reason 'the node is deleted*'
    kubectl delete pod one --ignore-not-found
    await_named one state EXIT
    await 90 matches "${SPACE}a" host_names

    touch refuse
    pod two '' | create
    await_reason two 'its binding was refused*forbidden'
    rm refuse
    await_bindings two=a
}

@test "while the API server is down jobs are UNKWN and local ones run; then all catches up" {
    { node a 1 && pod one 'cpu: 1' && pod two 'cpu: 1'; } | create
    use_cluster '[cluster]' 'host_timeout = 15' '[hosts local]'
    follow
    await_bindings 'one=a two=-'
    local server watchers
    server=$(lab run pidof kube-apiserver)
    mapfile -t watchers < <(pids_of '*kubectl*watch=1*')
    lab run kill -STOP "$server"
    kill -KILL "${watchers[@]}"
    await_named one state UNKWN && weir submit -K true && weir cancel "$(named one id)" &&
        await 90 matches '*cannot list the*' lab run sh -c 'weir hosts 2>&1' || touch failed
    lab run kill -CONT "$server"
    [[ ! -e failed ]]
    await_bindings two=a
    await_named one state EXIT
    matches ok host_field "${SPACE}a" state
}

@test "a long list is paged, a follower lists once, and reasons are written a hundred at a time" {
    { node a 1 '' 'unschedulable: true' && many_pods 1 520; } | create
    use_cluster '[cluster]' 'kick = no'
    intercept
    weir dispatch
    matches 520 count_in PEND
    matches 100 api api/v1 pods '[.items[].metadata.annotations["lsf.ibm.com/pendingReason"] | values] | length'
    : >calls
    set_cluster 'kick = yes'
    follow
    await 90 grep -q 'pods?watch=1' calls
    kubectl uncordon "${SPACE}a"
    await 90 has_bound '' 100
    matches 1 grep -c 'pods?limit=500&continue=$' calls
    grep -q 'pods?limit=500&continue=.' calls
    (($(grep -c '^create' calls) <= 4))
}

@test "one queue spans two contexts and this machine, and each job stays where it may run" {
    new_namespace "${SPACE}x"
    { node a 8 && SPACE=${SPACE}x node a 8 && pod here '' && SPACE=${SPACE}x pod there ''; } | create
    cp "$LAB/pki/admin.conf" kubeconfig
    lab run kubectl --kubeconfig kubeconfig config set-context other --cluster lab --user lab
    use_cluster '[hosts far]' 'via = kubernetes' "kubectl = $AS_WEIR --kubeconfig=$PWD/kubeconfig" \
        'context = other' "namespace = ${SPACE}x" "selector = test=${SPACE}x" \
        '[hosts agents]' "names = ${SPACE}a" 'via = local' '[queue normal]' 'qjob_limit = 3'
    await 90 matches "${SPACE}a ${SPACE}a.k8s ${SPACE}xa" host_names
    await_named here 'hosts[0]' "${SPACE}a.k8s"
    await_named there 'hosts[0]' "${SPACE}xa"
    await_bindings here=a
    matches "${SPACE}x@far" named there user
    weir submit -J plain sleep 600
    await_named plain 'hosts[0]' "${SPACE}a"
    pod late '' | create
    await_reason late qjob_limit
    weir cancel --all
    await_bindings 'here=a late=a'

    printf '%s\n' '[hosts again]' 'via = kubernetes' "kubectl = $AS_WEIR" | configure
    run -1 weir admin check
    [[ $output == *'[hosts k8s] has the same context'* ]]
}

@test "volumes, another pod's anti-affinity, readiness and LSF's MXJ each keep a pod off a node" {
    {
        node a 8 && node b 8 && node c 8
        BY=default-scheduler pod loner '' '' "nodeName: ${SPACE}a, affinity: {podAntiAffinity: {
            requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname,
            labelSelector: {matchLabels: {loud: 'yes'}}}]}}"
        echo "---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: $SPACE}, spec: {capacity: {storage: 1Gi},
 accessModes: [ReadWriteOnce], local: {path: /tmp}, nodeAffinity: {required: {nodeSelectorTerms:
 [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [${SPACE}a]}]}]}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: $SPACE},
 spec: {volumeName: $SPACE, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
        pod p1 '' "labels: {loud: 'yes'}" && pod p2 '' "labels: {loud: 'yes'}"
        pod v1 '' '' 'volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]'
        pod v2 '' '' 'volumes: [{name: v, persistentVolumeClaim: {claimName: absent}}]'
    } | create
    use_cluster
    kubectl patch node "${SPACE}c" --subresource=status -p '{"status":{"conditions":[{"type":"Ready","status":"False"}]}}'
    printf '%s\n' 'Begin Host' 'HOST_NAME MXJ' "${SPACE}b 1" 'default 5' 'End Host' \
        >"$WEIR_SPOOL/conf/lsb.hosts"
    printf '%s\n' '[hosts default]' 'ssh = false' | configure
    follow
    await_bindings 'loner=a p1=b p2=- v1=a v2=-'
    await_reason v2 'its PersistentVolumeClaim absent has not been found'
    matches 'the node is not ready' host_field "${SPACE}c" reason
    matches 5 host_field "${SPACE}a" slots
    kubectl delete pod loner
    await_bindings 'p1=b p2=a v1=a v2=-'
}

@test "a resizable ParallelJob grows, and gives way; a fixed one that is preempted starts again" {
    node a 3 | create
    use_cluster
    follow
    METADATA=$(in_queue idle) parallel_job soft 'resizable: true, headerTask: head' 'head 1 1' 'rest 3 1' | create
    await_bindings 'soft-1-1-0=a soft-1-1-1=a soft-1-1-2=a soft-1-1-3=-'
    node b 1 | create
    await_bindings 'soft-1-1-0=a soft-1-1-1=a soft-1-1-2=a soft-1-1-3=b'
    pod urgent 'cpu: 1' "$(in_queue priority)" | create
    await_bindings 'soft-1-1-0=a soft-1-1-1=a soft-1-1-2=a soft-1-1-3=- urgent=b'
    finish_pods Succeeded urgent
    await 90 has_bound parallelJob.name=soft 4
    kubectl delete pj soft
    await_named soft state EXIT

    METADATA=$(in_queue idle) parallel_job firm 'placement: {spanTerms: [{topologyKey: node, taskTile: 1}]}' 'all 2 1' | create
    await_bindings 'firm-3-1-0=[ab] firm-3-1-1=[ab] urgent=b'
    pod wide 'cpu: 3' "$(in_queue priority)" | create
    await_bindings 'firm-3-2-0=- firm-3-2-1=- urgent=b wide=a'
    await_status firm jobStatus Pending
    finish_pods Succeeded wide
    await 90 has_bound parallelJob.name=firm 2
    finish_pods Failed firm-3-2-1
    await_status firm jobStatus Failed
    await_bindings 'firm-3-2-1=[ab] urgent=b wide=a'
}

@test "what depends on a preempted pod waits for the pod that replaces it, and on no other" {
    { node a 2 && batch_job low 2 'cpu: 1' '' "$(in_queue idle)" 'completionMode: Indexed'; } | create
    use_cluster '[cluster]' 'orphan_job_term_grace_period = 0' '[hosts local]'
    follow
    await 90 has_bound job-name=low 2
    local index=job-name=low,batch.kubernetes.io/job-completion-index first round
    first=$(bound_pods "$index=0")
    await_named "$first" state RUN
    pod next '' "annotations: {lsf.ibm.com/dependency: 'done($SPACE/$first)'}" | create
    weir submit -J plain -w "ended($(named "$first" id))" true
    for round in 1 2; do
        pod "urgent$round" 'cpu: 2' "$(in_queue priority)" | create
        await_bindings "low-0-*=- low-1-*=- next=- *urgent$round=a"
        finish_pods Succeeded "urgent$round"
        await 90 has_bound job-name=low 2
    done
    local other
    other=$(bound_pods "$index=1")
    finish_pods Succeeded "$other"
    await_named "$other" state DONE
    await_named next reason 'its dependency is not met yet*'
    matches PEND named plain state
    finish_pods Succeeded "$(bound_pods "$index=0")"
    await_bindings '* next=a *'
    await_named plain state DONE
    weir admin fsck
}

@test "a pod that asks for more than its Job's template is not bound where it may not run" {
    node a 8 | create
    create <<<"---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: $SPACE}, handler: runc,
 scheduling: {nodeSelector: {sandbox: 'yes'}}}"
    batch_job boxed 1 'cpu: 1' 'labels: {kueue.x-k8s.io/queue-name: normal}' |
        sed "s/restartPolicy/runtimeClassName: $SPACE, &/" | create
    use_cluster
    follow
    await 90 matches "*cannot be bound to ${SPACE}a: the node does not match*" \
        api apis/batch/v1 jobs/boxed '.metadata.annotations["lsf.ibm.com/pendingReason"]'
    has_bound job-name=boxed 0
    kubectl label node "${SPACE}a" sandbox=yes
    await 90 has_bound job-name=boxed 1
}

@test "on a real node, preemption and a closing window leave a Job its retries" {
    use_real_node
    use_cluster 'slots = 4'
    follow
    # It runs until the test makes a file where all pods can see it.
    # A finalizer makes sure that its controller sees each killed pod, and judges it by the policy.
    RUN="until test -e /gate/open; do sleep 1; done" batch_job low 4 'cpu: 100m' '' \
        "finalizers: [example.com/keep], $(in_queue idle)" 'podFailurePolicy: {rules: [
        {action: Ignore, onPodConditions: [{type: DisruptionTarget}]},
        {action: FailJob, onExitCodes: {operator: NotIn, values: [0]}}]}' |
        sed -e "s|Seconds: 0|Seconds: 1, volumes: [{name: gate, hostPath: {path: $PWD}}]|" \
            -e 's|name: main,|& volumeMounts: [{name: gate, mountPath: /gate}],|' | create
    await 120 matches 4 api apis/batch/v1 jobs/low .status.ready
    RUN=true batch_job high 4 'cpu: 100m' '' "$(in_queue priority)" | create
    kubectl wait --for=condition=Complete --timeout=120s job/high
    await 120 matches 4 api apis/batch/v1 jobs/low .status.ready
    local hour=$((($(date +%-H) + 12) % 24))
    printf '%s\n' '[queue idle]' "run_window = $hour:00-$hour:01" | configure
    await 120 matches 4 grep -c ' end .*cause=window' "$WEIR_SPOOL/journal/000001"
    touch open
    sed -i '$d' "$WEIR_SPOOL/conf/weir.conf"
    kubectl wait --for=condition=Complete --timeout=120s job/low
    matches null api apis/batch/v1 jobs/low .status.failed
}

@test "the ParallelJob of IBM's README runs" {
    need_shared
    use_real_node
    use_cluster
    follow
    sed "s/namespace: default/namespace: $SPACE/; s/\"30\"/\"1\"/; s/cpu: 1/cpu: 500m/" \
        "$(grep -rl 'name: double-tasks-parallel' "$SHARED/corpus/manifests" | head -n 1)" | kubectl create -f -
    await_status double-tasks-parallel jobStatus Succeeded
}

@test "a user's manifest, array, bsub line and tasks run as that user, with no privilege" {
    use_real_node
    chmod 755 "$LAB"
    weir admin init --shared bin
    printf '%s\n' '[cluster]' 'kick = no' 'system_users = daemon' >"$WEIR_SPOOL/conf/weir.conf"
    use_cluster
    as_daemon() { lab run setpriv --reuid daemon --regid daemon --init-groups env -u KUBECONFIG "$@"; }
    # shellcheck disable=SC2016 # the pods expand these
    {
        RUN='id -u; test -e /host || echo no host' pod bold 'cpu: 100m' '' 'hostPID: true,
            securityContext: {runAsUser: 0}, serviceAccountName: weir,
            volumes: [{name: host, hostPath: {path: /}}]' | sed 's/namespace: [^,]*/namespace: kube-system/' >bold.yaml
        RUN='echo $JOB_COMPLETION_INDEX' batch_job many 2 'cpu: 100m' '' '' 'completionMode: Indexed' >many.yaml
        RUN='echo $WEIR_RANK' parallel_job both '' 'all 2 100m' >both.yaml
    }
    run -1 as_daemon weir submit -f bold.yaml
    [[ $output == *'a job runs as its submitter'* ]]
    sed -i 's/securityContext: {runAsUser: 0}, //' bold.yaml
    run -1 as_daemon weir submit -f bold.yaml
    [[ $output == *'a pod that weir makes cannot have hostPID'* ]]
    sed -i 's/hostPID: true,//; s/serviceAccountName: weir,//' bold.yaml
    as_daemon weir submit -f bold.yaml
    as_daemon weir submit -f many.yaml
    as_daemon bsub --image busybox -o bsub.out 'id -u | rev; exit 4'
    as_daemon weir submit -f both.yaml
    weir dispatch
    matches 'null weir-scratch default false 1' api api/v1 'pods?labelSelector=lsf.ibm.com/jobId=1' \
        '.items[0].spec | "\(.hostPID) \(.volumes | map(.name) | join(",")) \(.serviceAccountName) \(.containers[0].securityContext.allowPrivilegeEscalation) \(.securityContext.runAsUser)"'
    lab run timeout 200 weir dispatch --follow 3>&- &
    run -1 as_daemon weir wait --timeout 180 1 2 3 4
    matches $'1\nno host' as_daemon weir logs 1
    matches $'0\n1' as_daemon weir logs 2
    matches 4 job_field 3 exit_code
    matches 'daemon 600' stat -c '%U %a' bsub.out
    is "$(as_daemon weir logs 4 | sort | xargs)" '0 1'
    await_bindings ''
}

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

@test "a log that is rotated while its first burst is still being read loses nothing" {
    use_real_node
    use_cluster
    # The first stream is left unread until the kubelet has rotated the log.
    intercept "if [[ \$* == */log*follow=true* ]] && mkdir slowed 2>/dev/null; then
        sleep 3; $AS_WEIR \"\$@\" > >(sleep 25; cat) & trap 'kill \$!' EXIT; wait; exit; fi"
    weir submit --image busybox -oo out sh -c \
        'seq 1 210000; sleep 10; seq 210001 400000; sleep 40; seq 400001 800000; sleep 15; printf end'
    await 240 matches end tail -n 1 out
    await_named sh state DONE
    [[ -d slowed ]]
    cmp out <(seq 1 800000 && printf end)
    matches '*may have been rotated away*' job_field 1 reason
}

@test "output that outruns its streams through several rotations arrives whole, in order and once" {
    use_real_node
    use_cluster
    intercept "if [[ \$* == */log*follow=true* ]]; then $AS_WEIR \"\$@\" |
        { until [[ -e hurry ]]; do dd bs=64k count=1 status=none; sleep 0.2; done; cat; }; exit; fi"
    # Each part ends within a line, and so do most of the kubelet's files.
    # shellcheck disable=SC2016 # the job expands these
    local script='sleep 3; for i in $(seq 10 55); do seq ${i}0000 ${i}9999 | sed "s/.*/&&&&&&&&/;s/.*/&&&/"
        printf part; sleep 1; done; echo; sleep 600'
    weir submit --image busybox -oo out sh -c "$script"
    streams() { pgrep -fc "^/bin/bash $PWD/kubectl.sh .*follow=true"; }
    at_least() { (($("${@:2}") >= $1)); }
    await 120 at_least 8 streams # Each is a script and the loop in it.
    touch hurry
    bash -c "${script//sleep/:}" >expected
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

@test "a submitted pod has its manifest's limits, and the claims, secrets and tolerations that the site lists" {
    use_real_node
    mkdir -m 777 "$LAB/volumes" "$LAB/volumes/$SPACE" 2>/dev/null || mkdir -m 777 "$LAB/volumes/$SPACE"
    {
        object storage.k8s.io/v1 StorageClass "$SPACE" 'provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer'
        object v1 PersistentVolume "$SPACE" "spec: {storageClassName: $SPACE, capacity: {storage: 1Gi},
            accessModes: [ReadWriteOnce], hostPath: {path: $LAB/volumes/$SPACE}}"
        object v1 PersistentVolumeClaim work-root "spec: {storageClassName: $SPACE, accessModes: [ReadWriteOnce],
            resources: {requests: {storage: 1Gi}}}"
        object v1 Secret token 'stringData: {word: sesame}'
    } | create
    use_cluster 'pod_claims = work-%u' 'pod_secrets = tok*' 'pod_tolerations = spot'
    cat >train.yaml <<'END'
apiVersion: v1
kind: Pod
metadata: {name: train}
spec:
  activeDeadlineSeconds: 500
  terminationGracePeriodSeconds: 1
  tolerations: [{key: spot, operator: Exists}]
  volumes: [{name: work, persistentVolumeClaim: {claimName: work-root}}]
  containers:
  - name: main
    image: busybox
    command: [sh, -c, 'echo $WORD >/work/checkpoint; sleep 600']
    env: [{name: WORD, valueFrom: {secretKeyRef: {name: token, key: word}}}]
    volumeMounts: [{name: work, mountPath: /work}]
    resources: {requests: {cpu: 100m}, limits: {cpu: 500m, memory: 64Mi}}
END
    local change
    for change in s/work-root/work-bin/:pod_claims 's/name: token/name: other/:pod_secrets' s/spot/master/:pod_tolerations; do
        sed "${change%:*}" train.yaml >other.yaml
        refuses 1 "${change##*:}" submit -f other.yaml
    done
    sed 's/persistentVolumeClaim: .*/hostPath: {path: \/}}]/' train.yaml >other.yaml
    refuses 1 'mounts no volume but' submit -f other.yaml

    weir submit -f train.yaml
    await 120 matches sesame cat "$LAB/volumes/$SPACE/checkpoint"
    matches '500 100m 500m 64Mi spot' api api/v1 pods '.items[0].spec | [.activeDeadlineSeconds,
        (.containers[0].resources | .requests.cpu, .limits.cpu, .limits.memory), .tolerations[0].key] | join(" ")'
    [[ $(api api/v1 pods .) != *sesame* ]]
    weir cancel 1
    await_bindings ''

    weir submit -M 128M -f train.yaml
    await 90 matches 134217728 api api/v1 pods '.items[0].spec.containers[0].resources.limits.memory'
    weir cancel 2
    await_bindings ''
}
