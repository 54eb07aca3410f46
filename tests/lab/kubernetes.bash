# For the suites on via = kubernetes. weir has only the shipped role. Each test has a namespace of
# its own, $SPACE, and its own fake nodes, which have no kubelet: their pods end when a test says so.
# shellcheck shell=bash

# shellcheck source=remote.bash
source "${BASH_SOURCE[0]%/*}/remote.bash"

AS_WEIR='kubectl --as=system:serviceaccount:default:weir'

# cluster_up REAL_NODES
cluster_up() {
    K8S_LAB_NODES=$1 lab_up k8s
    [[ ! $LAB_OBSTACLE ]] || return 0
    lab run kubectl apply --validate=false -f "$TOP/conf/kubernetes" >/dev/null
    define_kind kubeflow.org MPIJob mpijobs v2beta1
    lab run kubectl create clusterrolebinding weir --clusterrole weir-scheduler \
        --serviceaccount default:weir >/dev/null
}

setup() {
    TEST_TIME_LIMIT=${TEST_TIME_LIMIT:-400} begin_lab_test
    SPACE=t$BATS_TEST_NUMBER
    new_namespace "$SPACE"
}

# A follower of a cluster never leaves by itself.
teardown() {
    if [[ ${TEST_MARKER:-} && -d $WEIR_SPOOL ]]; then
        [[ ${BATS_TEST_COMPLETED:-} ]] || { weir jobs -a && cat "$WEIR_SPOOL/dispatch.log"; } || :
        rm "$WEIR_SPOOL/format"
        mv "$WEIR_SPOOL" "$WEIR_SPOOL.old"
    fi
    end_test
}

kubectl() { lab run kubectl --namespace "$SPACE" "$@"; }
create() { lab run kubectl create --validate=false -f - >/dev/null; }

# new_namespace NAME [ANNOTATIONS]
new_namespace() {
    # The controller may make the account first.
    create 2>/dev/null <<END || lab run kubectl get -n "$1" serviceaccount default >/dev/null
---
{apiVersion: v1, kind: Namespace, metadata: {name: $1, annotations: {${2:-}}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: $1}}
END
}

# These print manifests. A node's name gets the test's before it.
# node NAME CPUS [LABELS [SPEC [CAPACITY]]]
node() {
    cat <<END
---
apiVersion: v1
kind: Node
metadata: {name: $SPACE$1, labels: {test: $SPACE, kubernetes.io/hostname: $SPACE$1, ${3:-}}}
spec: {${4:-}}
status:
  capacity: {cpu: $2, memory: 8Gi, pods: 110, ${5:-}}
  conditions: [{type: Ready, status: "True"}]
END
}

# pod_spec REQUESTS [SPEC]. $RUN is its command, and $BY its scheduler.
pod_spec() {
    echo "{schedulerName: ${BY:-lsf}, restartPolicy: Never, terminationGracePeriodSeconds: 0,
        containers: [{name: main, image: busybox, command: [sh, -c, '${RUN:-sleep 600}'],
        resources: {limits: {$1}}}], ${2:-}}"
}

# pod NAME REQUESTS [METADATA [SPEC]]
pod() {
    printf -- '---\n%s\n' "{apiVersion: v1, kind: Pod,
        metadata: {name: $1, namespace: $SPACE, ${3:-}}, spec: $(pod_spec "$2" "${4:-}")}"
}

# batch_job NAME COUNT REQUESTS [METADATA [TEMPLATE_METADATA [SPEC]]]
batch_job() {
    printf -- '---\n%s\n' "{apiVersion: batch/v1, kind: Job,
        metadata: {name: $1, namespace: $SPACE, ${4:-}},
        spec: {parallelism: $2, completions: $2, backoffLimit: 0,
        template: {metadata: {${5:-}}, spec: $(pod_spec "$3")}, ${6:-}}}"
}

in_queue() { echo "annotations: {lsf.ibm.com/queue: $1}"; }

# use_cluster ['KEY = VALUE'...]: and waits until Kubernetes has taken the new nodes for ready.
use_cluster() {
    await 90 nodes_are_untainted
    printf '%s\n' '[hosts k8s]' 'via = kubernetes' "kubectl = $AS_WEIR" "namespace = $SPACE" \
        "selector = test=$SPACE" "$@" | cat "$TOP/conf/files/defaults/queues.conf" - | configure_remote
}

nodes_are_untainted() {
    local taints
    taints=$(kubectl get nodes -l "test=$SPACE" -o 'jsonpath={..taints}') && [[ $taints != *not-ready* ]]
}

follow() { weir jobs >/dev/null; }

# api PATH FILTER: what jq makes of a resource of this namespace, as in "api/v1 pods/a".
# Tests poll with it, and kubectl takes ten times as long to start.
api() {
    lab run curl -sSf --cacert "$LAB/pki/ca.crt" --cert "$LAB/pki/admin.crt" \
        --key "$LAB/pki/admin.key" "https://10.77.0.1:6443/$1/namespaces/$SPACE/$2" | jq -r "$3"
}

# Each pod and its node, without the test's name, as in "a=n1 b=-".
bindings() {
    api api/v1 pods ".items | map(\"\\(.metadata.name)=\\(.spec.nodeName // \"-\" | ltrimstr(\"$SPACE\"))\") | join(\" \")"
}

await_bindings() { await 90 matches "$1" bindings; }

reason_of() { api api/v1 "pods/$1" '.metadata.annotations["lsf.ibm.com/pendingReason"] // ""'; }
await_reason() { await 90 matches "*$2*" reason_of "$1"; }

# named NAME FIELD: of the newest job of that name.
named() {
    weir jobs -a --json | jq -r --arg name "$1" "map(select(.name == \$name)) | last | .$2"
}

await_named() { await 90 matches "$3" named "$1" "$2"; }

# finish_pods PHASE ARG...: as their kubelet would. The arguments name pods.
finish_pods() {
    kubectl patch --subresource=status --type=merge -p "{\"status\":{\"phase\":\"$1\"}}" \
        pods "${@:2}" >/dev/null
}

# The names of the pods that are bound and have not ended, with this label.
bound_pods() {
    api api/v1 "pods?labelSelector=$1" \
        '.items[] | select(.spec.nodeName and .status.phase == "Pending").metadata.name'
}

has_bound() { matches "$2" count_bound "$1"; }
count_bound() { bound_pods "$1" | wc -l; }

# parallel_job NAME SPEC GROUP...: each group is "NAME REPLICAS CPUS".
parallel_job() {
    local group name replicas cpus groups=
    for group in "${@:3}"; do
        read -r name replicas cpus <<<"$group"
        groups+="{metadata: {name: $name},
            spec: {replica: $replicas, template: {spec: $(pod_spec "cpu: $cpus")}}}, "
    done
    printf -- '---\n%s\n' "{apiVersion: ibm.com/v1alpha1, kind: ParallelJob,
        metadata: {name: $1, namespace: $SPACE, ${METADATA:-}}, spec: {taskGroups: [$groups], $2}}"
}

# await_status NAME FIELD PATTERN
await_status() { await 90 matches "$3" api apis/ibm.com/v1alpha1 "paralleljobs/$1" ".status.$2"; }

# define_kind GROUP KIND PLURAL VERSION. It stands in for an operator, so its objects have no pods.
define_kind() {
    create <<END
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
 metadata: {name: $3.$1},
 spec: {group: $1, scope: Namespaced, names: {kind: $2, plural: $3},
  versions: [{name: $4, served: true, storage: true,
   schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
END
}

# mpi_job NAME WORKERS LABELS
mpi_job() {
    printf -- '---\n%s\n' "{apiVersion: kubeflow.org/v2beta1, kind: MPIJob,
        metadata: {name: $1, namespace: $SPACE, labels: {$3}}, spec: {mpiReplicaSpecs: {
        Launcher: {template: {spec: $(pod_spec 'cpu: 1')}},
        Worker: {replicas: $2, template: {spec: $(pod_spec 'cpu: 1')}}}}}"
}

# The Jobs and MPIJobs that are not suspended.
admitted() {
    {
        api apis/batch/v1 jobs '.items[] | select(.spec.suspend | not).metadata.name'
        api apis/kubeflow.org/v2beta1 mpijobs \
            '.items[] | select(.spec.runPolicy.suspend | not).metadata.name'
    } | paste -sd ' '
}

# use_quota CPUS: Kueue's objects, for the queue "line" and the class "urgent".
use_quota() {
    cat >"$WEIR_SPOOL/conf/quota.yaml" <<END
{apiVersion: kueue.x-k8s.io/v1beta1, kind: ResourceFlavor, metadata: {name: any}}
---
{apiVersion: kueue.x-k8s.io/v1beta1, kind: ClusterQueue, metadata: {name: team},
 spec: {namespaceSelector: {}, preemption: {withinClusterQueue: LowerPriority},
  resourceGroups: [{coveredResources: [cpu],
   flavors: [{name: any, resources: [{name: cpu, nominalQuota: $1}]}]}]}}
---
{apiVersion: kueue.x-k8s.io/v1beta1, kind: LocalQueue, metadata: {name: line, namespace: $SPACE},
 spec: {clusterQueue: team}}
---
{apiVersion: kueue.x-k8s.io/v1beta1, kind: WorkloadPriorityClass, metadata: {name: urgent}, value: 9}
END
}

# use_real_node [NAME]: makes it this test's.
use_real_node() {
    kubectl label --overwrite node "${1:-node1}" "test=$SPACE" >/dev/null
}

# object VERSION KIND NAME MEMBERS: of the test's namespace, if its kind has namespaces.
object() { printf -- '---\n%s\n' "{apiVersion: $1, kind: $2, metadata: {name: $3, namespace: $SPACE}, $4}"; }

# events_of NAME: their reasons.
events_of() {
    api api/v1 "events?fieldSelector=involvedObject.name=$1" '.items | map(.reason) | sort | join(" ")'
}

# make_ready NAME...: as their kubelet would.
make_ready() {
    kubectl patch --subresource=status -p '{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}' \
        pods "$@" >/dev/null
}

# Puts a script before kubectl, which logs each call in `calls` and first runs these lines.
intercept() {
    printf '%s\n' '#!/bin/bash' "cd $PWD; echo \"\$*\" >>calls" "$@" "exec $AS_WEIR \"\$@\"" >kubectl.sh
    chmod 755 kubectl.sh
    printf '%s\n' '[hosts k8s]' "kubectl = $PWD/kubectl.sh" | configure
}
