#!/usr/bin/env bats
# The pod scheduler under faults, at length, and for other users. See tests/lab/kubernetes.bats.

load ../lab/kubernetes

setup_file() { K8S_LAB_DNS=1 cluster_up 1; }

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

@test "the tasks of a submitted gang reach one another by their peers' names" {
    use_real_node
    use_cluster
    # shellcheck disable=SC2016 # the job expands these
    RUN='if [ $RANK = 0 ]; then nc -l -p $MASTER_PORT; else
        until echo "from $RANK" | nc $MASTER_ADDR $MASTER_PORT 2>/dev/null; do sleep 1; done; fi' \
        parallel_job pair '' 'task 2 100m' >pair.yaml
    weir submit -m k8s -o out -f pair.yaml
    await_named pair state DONE
    is "$(<out)" 'from 1'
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
