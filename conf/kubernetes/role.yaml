# All that a pass needs for `via = kubernetes`. Bind it to the account that its kubectl uses.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: weir-scheduler
rules:
# Where there is room, and namespaces' defaults.
- apiGroups: [""]
  resources: [nodes, namespaces]
  verbs: [list, watch]
# patch: a claim that waits for its pod gets a volume, or the node to provision one for.
- apiGroups: [""]
  resources: [persistentvolumeclaims, persistentvolumes]
  verbs: [list, watch, patch]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses, csinodes, csidrivers, csistoragecapacities]
  verbs: [list, watch]
# patch: pending reasons; delete: preemption and limits; create: ParallelJobs, and jobs with an image.
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, patch, delete, create]
# The conditions PodScheduled and DisruptionTarget.
- apiGroups: [""]
  resources: [pods/status]
  verbs: [get, patch]
- apiGroups: [""]
  resources: [bindings, pods/eviction]
  verbs: [create]
# The output of jobs with an image. Only a kubelet itself serves the files that it has rotated.
- apiGroups: [""]
  resources: [pods/log, nodes/proxy]
  verbs: [get]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
# The names by which a job's tasks find one another.
- apiGroups: [""]
  resources: [services]
  resourceNames: [weir-peers]
  verbs: [create, patch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: [list, watch]
- apiGroups: [ibm.com]
  resources: [paralleljobs]
  verbs: [list, watch]
- apiGroups: [ibm.com]
  resources: [paralleljobs/status]
  verbs: [get, patch]
- apiGroups: [scheduling.x-k8s.io, scheduling.volcano.sh]
  resources: [podgroups]
  verbs: [list, watch]
- apiGroups: [kueue.x-k8s.io]
  resources: [clusterqueues, cohorts, localqueues, resourceflavors, workloadpriorityclasses]
  verbs: [list, watch]
# Admission: these are suspended and let go.
- apiGroups: [batch]
  resources: [jobs]
  verbs: [list, watch, patch]
- apiGroups: [kubeflow.org]
  resources: [mpijobs, pytorchjobs]
  verbs: [list, watch, patch]
- apiGroups: [jobset.x-k8s.io]
  resources: [jobsets]
  verbs: [list, watch, patch]
# Other kinds that may name a queue are told that weir does not admit them.
- apiGroups: [kubeflow.org, trainer.kubeflow.org, ray.io, batch.volcano.sh, sparkoperator.k8s.io,
              leaderworkerset.x-k8s.io, workload.codeflare.dev]
  resources: [tfjobs, xgboostjobs, paddlejobs, jaxjobs, trainjobs, rayjobs, rayclusters, jobs,
              sparkapplications, leaderworkersets, appwrappers]
  verbs: [list, patch]
