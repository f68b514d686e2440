/* The commands that people use, by service and separated by commas. Two stars mark those in daily
 * use, and one the common ones. After a colon come keywords: single words and terms for what the
 * command does and its name does not say, never a whole query.
 *
 * This goes into the index, so raise INDEX_FORMAT after a change. */

/* Storage */
{"s3",
 "**ls: list buckets files objects folder contents total size browse count, **cp: copy upload "
 "download file object folder local stdout between buckets recursive, **sync: upload download "
 "folder directory local mirror backup identical changed deploy site buckets, **rm: delete empty "
 "bucket files objects folder recursive prefix, *mv: move rename file object folder, *mb: create "
 "make bucket, *rb: delete remove bucket force contents, *presign: share temporary link url "
 "download expiring private, website: host static site"},
{"s3api",
 "**list-buckets, *create-bucket, *delete-bucket, *head-bucket: exists access, "
 "**list-objects-v2: files prefix largest count size search modified keys, *get-object: download "
 "read contents range, *put-object: upload, *head-object: exists size metadata content type "
 "modified key etag checksum, *copy-object: storage class metadata, *delete-object: version "
 "marker undelete, *delete-objects: many bulk, *list-object-versions: deleted markers previous "
 "history recover undelete, *restore-object: glacier archive thaw, *get-bucket-policy: access "
 "permission, *put-bucket-policy: access public cross account https allow grant deny restrict "
 "read permission, delete-bucket-policy, get-bucket-policy-status: public, get-bucket-acl: owner "
 "grants, put-bucket-acl, get-object-acl, put-object-acl: public readable, "
 "*put-public-access-block: private prevent exposure, *get-public-access-block, "
 "delete-public-access-block, *put-bucket-versioning: history overwrite accidental, "
 "*get-bucket-versioning, *put-bucket-encryption: default kms rest sse, *get-bucket-encryption, "
 "*put-bucket-lifecycle-configuration: expire transition old cheaper storage class glacier "
 "archive automatically delete objects days rule, get-bucket-lifecycle-configuration, "
 "delete-bucket-lifecycle, *put-bucket-cors: browser origin domain javascript, get-bucket-cors, "
 "*get-bucket-location: region, put-bucket-tagging, get-bucket-tagging, put-object-tagging, "
 "get-object-tagging, put-bucket-logging: access, get-bucket-logging, put-bucket-replication: "
 "cross region copy mirror, get-bucket-replication, *put-bucket-notification-configuration: "
 "trigger event lambda sqs sns upload, get-bucket-notification-configuration, "
 "put-bucket-website: static, get-bucket-website, put-object-lock-configuration, "
 "put-object-retention: protect deletion immutable lock, put-object-legal-hold: protect "
 "deletion, list-multipart-uploads: incomplete unfinished stuck, abort-multipart-upload, "
 "create-multipart-upload, complete-multipart-upload, upload-part, select-object-content: sql "
 "query csv, put-bucket-accelerate-configuration: faster transfer speed uploads, "
 "put-bucket-ownership-controls: acl, put-bucket-inventory-configuration, "
 "put-bucket-intelligent-tiering-configuration, get-object-attributes, "
 "put-bucket-request-payment: requester pays, delete-bucket-cors, delete-bucket-website, "
 "delete-bucket-encryption, delete-bucket-replication, delete-bucket-tagging, "
 "delete-object-tagging, get-object-retention, get-object-lock-configuration, list-objects, "
 "list-parts"},
{"s3control",
 "put-public-access-block: account, get-public-access-block: account, create-job: batch "
 "operations, create-access-point, list-access-points"},
{"efs",
 "*create-file-system, *describe-file-systems, delete-file-system, create-mount-target, "
 "describe-mount-targets, create-access-point, put-lifecycle-configuration, update-file-system: "
 "throughput"},
{"fsx", "create-file-system: lustre windows ontap, describe-file-systems, create-backup"},
{"backup",
 "*start-backup-job: on demand, *list-backup-jobs, *start-restore-job: recovery point, "
 "create-backup-plan: schedule, list-backup-plans, create-backup-vault, list-backup-vaults, "
 "create-backup-selection: assign resources, *list-recovery-points-by-backup-vault, "
 "list-protected-resources, describe-backup-job, delete-recovery-point, start-copy-job, "
 "get-backup-plan, delete-backup-plan"},
{"glacier", "list-vaults, create-vault, upload-archive, initiate-job: retrieve inventory"},
{"dlm", "create-lifecycle-policy: automate schedule snapshots"},
{"datasync", "create-task, start-task-execution, list-tasks"},
{"transfer", "create-server, list-servers, create-user, list-users, import-ssh-public-key"},
{"storagegateway", "list-gateways, refresh-cache"},

/* Compute */
{"ec2",
 "**describe-instances: running stopped public private ip address state tag dns name id uptime "
 "launch time, **run-instances: launch create new, **start-instances, **stop-instances: "
 "hibernate, **terminate-instances, *reboot-instances, *describe-instance-status: health checks "
 "scheduled maintenance events impaired retirement reachability, *modify-instance-attribute: "
 "resize type termination protection user data security groups source destination check protect "
 "accidental bigger smaller volume, describe-instance-attribute: user data termination "
 "protection, *describe-instance-types: vcpu memory gpu specs, describe-instance-type-offerings: "
 "available zone, *get-console-output: boot system log kernel startup, get-console-screenshot, "
 "get-password-data: windows administrator rdp, modify-instance-metadata-options: imds hop "
 "limit, monitor-instances: detailed, associate-iam-instance-profile: role give permissions, "
 "replace-iam-instance-profile-association: role, modify-instance-credit-specification: "
 "unlimited burst, *create-tags: name instance rename volume, *delete-tags, describe-tags, "
 "**describe-images: latest ubuntu linux owned, *create-image: bake instance clone backup, "
 "*copy-image: region encrypt, *deregister-image: delete, modify-image-attribute: share account "
 "public private launch permission, import-image, *create-key-pair: ssh pem, import-key-pair: "
 "upload ssh public, *describe-key-pairs, delete-key-pair, *create-launch-template: reusable, "
 "create-launch-template-version, describe-launch-templates, describe-launch-template-versions, "
 "modify-launch-template: default version, describe-spot-price-history, request-spot-instances: "
 "cheap, describe-spot-instance-requests, cancel-spot-instance-requests, "
 "describe-reserved-instances, purchase-reserved-instances-offering, "
 "create-capacity-reservation, create-placement-group, allocate-hosts: dedicated, "
 "*describe-regions, *describe-availability-zones, describe-account-attributes, wait "
 "instance-running, wait instance-stopped, wait instance-terminated, wait instance-status-ok, "
 "disassociate-iam-instance-profile: role, describe-iam-instance-profile-associations: role, "
 "unmonitor-instances: disable stop detailed, describe-image-attribute: shared launch "
 "permission, delete-launch-template, register-image, create-fleet, "
 "describe-capacity-reservations, enable-serial-console-access, wait image-available, "
 "assign-ipv6-addresses"},
{"ec2",
 "**describe-volumes: unattached unused orphaned unencrypted size attached, *create-volume: "
 "restore snapshot, *attach-volume, *detach-volume, *delete-volume, *modify-volume: resize size "
 "type iops throughput gp3 grow space bigger, describe-volumes-modifications, **create-snapshot: "
 "volume backup, *describe-snapshots: old owned, *delete-snapshot, *copy-snapshot: region "
 "encrypt, modify-snapshot-attribute: share account public, enable-ebs-encryption-by-default, "
 "get-ebs-encryption-by-default, describe-snapshot-attribute: shared public, create-snapshots, "
 "describe-volume-status, create-replace-root-volume-task, wait snapshot-completed, wait "
 "volume-available, modify-snapshot-tier: archive"},
{"ec2",
 "**describe-security-groups: open ports rules exposed world unused, "
 "*describe-security-group-rules, *create-security-group, *delete-security-group, "
 "**authorize-security-group-ingress: open port ssh inbound rule ip cidr allow access traffic, "
 "*revoke-security-group-ingress: close port inbound rule access, "
 "authorize-security-group-egress: outbound rule, revoke-security-group-egress: outbound rule, "
 "**describe-vpcs: cidr default, *create-vpc, *delete-vpc, modify-vpc-attribute: dns hostnames, "
 "associate-vpc-cidr-block, create-default-vpc, **describe-subnets: available free ip, "
 "*create-subnet, delete-subnet, modify-subnet-attribute: auto assign public ip, "
 "*describe-route-tables, create-route-table, associate-route-table, *create-route: traffic "
 "default gateway, replace-route, delete-route, create-internet-gateway: public access, "
 "attach-internet-gateway, detach-internet-gateway, describe-internet-gateways, "
 "*create-nat-gateway: private subnet outbound internet, describe-nat-gateways, "
 "delete-nat-gateway, *allocate-address: elastic ip static, *associate-address: elastic ip "
 "instance, disassociate-address: elastic ip, *release-address: elastic ip unused, "
 "*describe-addresses: elastic ip unused, *describe-network-interfaces: ip address using "
 "security group attached, create-network-interface, attach-network-interface, "
 "delete-network-interface, modify-network-interface-attribute, assign-private-ip-addresses: "
 "secondary, describe-network-acls, create-network-acl-entry: block deny ip rule, "
 "*create-vpc-endpoint: private access gateway interface s3 dynamodb, describe-vpc-endpoints, "
 "*create-vpc-peering-connection: connect, accept-vpc-peering-connection, "
 "describe-vpc-peering-connections, *create-flow-logs: capture traffic, describe-flow-logs, "
 "create-transit-gateway: hub connect, describe-transit-gateways, "
 "create-transit-gateway-vpc-attachment, describe-transit-gateway-attachments, "
 "search-transit-gateway-routes, create-vpn-connection: site ipsec, describe-vpn-connections: "
 "tunnel status, create-customer-gateway, create-client-vpn-endpoint, "
 "create-network-insights-path: test reach, start-network-insights-analysis: test reach, "
 "describe-managed-prefix-lists, create-managed-prefix-list, modify-security-group-rules, "
 "delete-route-table, disassociate-route-table, delete-internet-gateway, "
 "delete-vpc-peering-connection, delete-vpc-endpoints, modify-vpc-endpoint, delete-flow-logs, "
 "create-network-acl, delete-network-acl-entry, detach-network-interface, "
 "describe-vpc-attribute: dns, update-security-group-rule-descriptions-ingress"},
{"ec2-instance-connect", "send-ssh-public-key, ssh, open-tunnel"},
{"autoscaling",
 "**describe-auto-scaling-groups, *create-auto-scaling-group, *update-auto-scaling-group: min "
 "max size launch template, delete-auto-scaling-group, *set-desired-capacity: scale number "
 "instances, *start-instance-refresh: rolling replace image, describe-instance-refreshes, "
 "cancel-instance-refresh, *describe-scaling-activities: history launch failed reason terminated "
 "instance, *put-scaling-policy: target tracking cpu load automatic, describe-policies, "
 "put-scheduled-update-group-action: scale night time, suspend-processes: pause, "
 "resume-processes, set-instance-protection: scale termination, "
 "terminate-instance-in-auto-scaling-group, detach-instances, enter-standby, put-lifecycle-hook, "
 "complete-lifecycle-action, describe-auto-scaling-instances, "
 "attach-load-balancer-target-groups, exit-standby, attach-instances, "
 "create-launch-configuration, describe-launch-configurations, describe-scheduled-actions, "
 "delete-policy, set-instance-health, put-warm-pool, create-or-update-tags"},
{"application-autoscaling",
 "register-scalable-target: ecs service dynamodb, put-scaling-policy: ecs service dynamodb, "
 "describe-scalable-targets, put-scheduled-action"},
{"lambda",
 "**list-functions: runtime, **invoke: function test payload run call, *create-function: deploy, "
 "*delete-function, *get-function: download code source zip package, "
 "*get-function-configuration: environment variables memory timeout runtime, "
 "**update-function-code: deploy upload zip image, **update-function-configuration: environment "
 "variables memory timeout runtime handler layers vpc role, *add-permission: allow invoke s3 "
 "gateway sns grant, remove-permission, get-policy: resource permissions invoke allowed, "
 "*publish-version, list-versions-by-function, *create-alias, update-alias: shift traffic "
 "weighted rollback version canary, list-aliases, *publish-layer-version: library dependencies, "
 "list-layers, list-layer-versions, *create-event-source-mapping: trigger sqs queue kinesis "
 "dynamodb stream process consume, *list-event-source-mappings: triggers, "
 "update-event-source-mapping: trigger batch size pause disable enable, "
 "delete-event-source-mapping: trigger, *put-function-concurrency: reserved limit throttle cap, "
 "get-function-concurrency, put-provisioned-concurrency-config: cold start, "
 "create-function-url-config: https endpoint expose public http, get-function-url-config, "
 "put-function-event-invoke-config: async retries destination, get-account-settings: limits, "
 "delete-function-concurrency: reserved, get-alias, delete-alias, get-layer-version, "
 "delete-layer-version, list-tags"},
{"ecs",
 "*list-clusters, describe-clusters, *create-cluster, delete-cluster, *list-services, "
 "**describe-services: events deployment status, *create-service, **update-service: scale "
 "desired count number tasks force new deployment redeploy restart rollback image definition "
 "replicas, delete-service, **list-tasks: running containers, *describe-tasks: stopped reason "
 "exit code container crash failed ip, *run-task: one off container job, *stop-task: container, "
 "*register-task-definition: revision image environment container, *describe-task-definition: "
 "image environment container, list-task-definitions, deregister-task-definition, "
 "*execute-command: exec shell container, list-container-instances, "
 "update-container-instances-state: drain, wait services-stable, describe-container-instances, "
 "put-cluster-capacity-providers"},
{"ecr",
 "**get-login-password: docker authenticate push pull, *create-repository, "
 "*describe-repositories, delete-repository, *list-images: tags, *describe-images: tags size "
 "pushed digest, *batch-delete-image: untagged tag, put-image: retag tag, batch-get-image: "
 "manifest, *put-lifecycle-policy: expire clean old images delete keep, get-lifecycle-policy, "
 "set-repository-policy: cross account pull allow share, get-repository-policy, "
 "start-image-scan, *describe-image-scan-findings: vulnerabilities, "
 "put-image-scanning-configuration, put-image-tag-mutability: immutable, "
 "put-replication-configuration, create-pull-through-cache-rule, get-authorization-token"},
{"ecr-public", "get-login-password: docker"},
{"eks",
 "**update-kubeconfig: kubectl credentials connect context generate configure, *list-clusters, "
 "*describe-cluster: version endpoint oidc issuer, *create-cluster, delete-cluster, "
 "*update-cluster-version: upgrade, update-cluster-config: logging control plane endpoint "
 "access, *list-nodegroups, describe-nodegroup, *create-nodegroup, *update-nodegroup-config: "
 "scale size nodes worker add desired, update-nodegroup-version: upgrade, delete-nodegroup, "
 "create-addon: install driver cni, list-addons, update-addon, describe-addon-versions, "
 "get-token, create-access-entry: user role grant kubectl permission, list-access-entries, "
 "associate-access-policy, create-fargate-profile, create-pod-identity-association: service "
 "account role iam, describe-addon, delete-addon, list-updates, describe-update, "
 "list-fargate-profiles, list-insights: upgrade readiness"},
{"batch",
 "*submit-job, *list-jobs, describe-jobs: status, terminate-job, cancel-job, "
 "register-job-definition, create-compute-environment, create-job-queue, describe-job-queues"},
{"elasticbeanstalk",
 "*describe-environments, create-environment, *update-environment: deploy version, "
 "terminate-environment, create-application, create-application-version, describe-events, "
 "describe-environment-health, restart-app-server, swap-environment-cnames"},
{"apprunner", "create-service, list-services, start-deployment, pause-service"},
{"lightsail", "get-instances, create-instances, create-instance-snapshot, reboot-instance"},
{"imagebuilder", "start-image-pipeline-execution, list-image-pipelines"},
{"workspaces", "describe-workspaces, create-workspaces, reboot-workspaces, terminate-workspaces"},

/* Databases */
{"rds",
 "**describe-db-instances: endpoint status address port engine version, *create-db-instance: "
 "reader, **modify-db-instance: resize class storage master password multi az backup retention "
 "upgrade engine deletion protection public rename scale size reset, *delete-db-instance, "
 "*start-db-instance, *stop-db-instance, *reboot-db-instance: failover, *create-db-snapshot: "
 "manual, *describe-db-snapshots, copy-db-snapshot, delete-db-snapshot, "
 "modify-db-snapshot-attribute: share account, *restore-db-instance-from-db-snapshot: copy "
 "clone, *restore-db-instance-to-point-in-time: earlier ago rollback, "
 "*create-db-instance-read-replica, promote-read-replica: standalone primary, "
 "*describe-db-clusters, create-db-cluster, modify-db-cluster: master password serverless "
 "capacity, delete-db-cluster, start-db-cluster, stop-db-cluster, failover-db-cluster, "
 "create-db-cluster-snapshot, describe-db-cluster-snapshots, restore-db-cluster-from-snapshot, "
 "restore-db-cluster-to-point-in-time: clone, describe-db-engine-versions: upgrade supported, "
 "describe-db-log-files, download-db-log-file-portion: slow query error, describe-db-parameters, "
 "create-db-parameter-group, modify-db-parameter-group, create-db-subnet-group, describe-events, "
 "describe-pending-maintenance-actions, apply-pending-maintenance-action, "
 "generate-db-auth-token: iam, start-export-task: snapshot s3, create-db-proxy: connection pool, "
 "create-blue-green-deployment, switchover-blue-green-deployment, wait db-instance-available, "
 "describe-orderable-db-instance-options: class supported, describe-db-parameter-groups, "
 "describe-db-subnet-groups, modify-db-cluster-parameter-group, copy-db-cluster-snapshot, "
 "delete-db-cluster-snapshot, create-event-subscription: notification, "
 "describe-reserved-db-instances, describe-db-instance-automated-backups, backtrack-db-cluster: "
 "rewind"},
{"rds-data", "execute-statement: sql query"},
{"dynamodb",
 "**list-tables, *describe-table: item count size schema indexes, *create-table, *delete-table, "
 "*update-table: index gsi capacity throughput billing mode on demand stream replica pay per "
 "request provisioned deletion protection global, **put-item, **get-item: key, *update-item: "
 "attribute increment counter conditional, *delete-item, **query: items partition key index "
 "sort, **scan: all items table count filter dump, *batch-write-item: load items import, "
 "batch-get-item, transact-write-items: transaction atomic, execute-statement: partiql sql, "
 "*update-time-to-live: expire items delete old automatic, describe-time-to-live, create-backup, "
 "list-backups, restore-table-from-backup, restore-table-to-point-in-time, "
 "update-continuous-backups: point in time recovery, describe-continuous-backups: point in time "
 "recovery, export-table-to-point-in-time: s3, import-table: s3, describe-limits, delete-backup, "
 "list-tags-of-resource"},
{"elasticache",
 "*describe-cache-clusters: endpoint nodes, *describe-replication-groups: redis endpoint, "
 "*create-cache-cluster, *create-replication-group: redis cluster, create-serverless-cache, "
 "modify-replication-group, modify-cache-cluster, delete-cache-cluster, "
 "delete-replication-group, reboot-cache-cluster, create-snapshot, test-failover, "
 "increase-replica-count"},
{"redshift",
 "*describe-clusters, create-cluster, delete-cluster, pause-cluster, resume-cluster, "
 "resize-cluster, create-cluster-snapshot, restore-from-cluster-snapshot, "
 "get-cluster-credentials"},
{"redshift-data", "*execute-statement: sql query, get-statement-result, describe-statement"},
{"docdb", "describe-db-clusters, create-db-cluster"},
{"neptune", "describe-db-clusters, create-db-cluster"},
{"memorydb", "describe-clusters, create-cluster"},
{"timestream-query", "query"},
{"timestream-write", "write-records"},
{"dms",
 "create-replication-task: migrate database, start-replication-task, stop-replication-task, "
 "describe-replication-tasks, describe-table-statistics, test-connection, create-endpoint, "
 "create-replication-instance"},

/* Networks */
{"route53",
 "**list-hosted-zones, list-hosted-zones-by-name, get-hosted-zone: name servers, "
 "*create-hosted-zone, delete-hosted-zone, **list-resource-record-sets: zone export, "
 "**change-resource-record-sets: create add update delete upsert point dns record alias cname "
 "domain ttl mx txt weighted failover routing, get-change: propagated, *create-health-check: "
 "monitor endpoint failover, list-health-checks, get-health-check-status, "
 "associate-vpc-with-hosted-zone, test-dns-answer, enable-hosted-zone-dnssec, "
 "create-query-logging-config, delete-health-check"},
{"route53domains",
 "*register-domain: buy name, *check-domain-availability: available taken name, *list-domains, "
 "get-domain-detail: expiry, renew-domain, transfer-domain, update-domain-nameservers, "
 "disable-domain-auto-renew, enable-domain-auto-renew"},
{"route53resolver", "create-resolver-rule: forward, create-resolver-endpoint, list-resolver-rules"},
{"elbv2",
 "**describe-load-balancers: dns name, *create-load-balancer, *delete-load-balancer, "
 "modify-load-balancer-attributes: access logs idle timeout deletion protection, "
 "*describe-target-groups, *create-target-group, modify-target-group: health check, "
 "modify-target-group-attributes: stickiness deregistration delay session, delete-target-group, "
 "**describe-target-health: instances behind registered failing 502 503, *register-targets: "
 "instance, *deregister-targets: instance drain, *describe-listeners, *create-listener: https "
 "port redirect certificate, modify-listener: certificate tls policy redirect, "
 "add-listener-certificates, *create-rule: listener path host routing, describe-rules: listener, "
 "modify-rule, set-rule-priorities, delete-listener, delete-rule, set-security-groups, "
 "set-subnets, describe-load-balancer-attributes, describe-ssl-policies"},
{"elb", "describe-load-balancers: classic, describe-instance-health: classic"},
{"cloudfront",
 "**create-invalidation: cache purge clear file stale refresh, list-invalidations, "
 "get-invalidation, *list-distributions: domain id, *create-distribution, *get-distribution, "
 "get-distribution-config, *update-distribution: origin behavior alias certificate disable add "
 "domain, delete-distribution, create-origin-access-control, create-function, publish-function, "
 "create-cache-policy, sign: url signed private"},
{"apigateway",
 "*get-rest-apis, *create-rest-api, delete-rest-api, import-rest-api: openapi swagger, "
 "get-export: openapi swagger download, *create-deployment: stage publish, get-stages, "
 "update-stage: logging throttling variables, get-resources: paths, create-resource, put-method, "
 "put-integration, test-invoke-method, *create-api-key, get-api-keys, create-usage-plan: "
 "throttle quota, get-usage, create-domain-name: custom, create-authorizer, flush-stage-cache, "
 "get-rest-api, get-stage, create-stage, get-deployments, get-method, create-usage-plan-key, "
 "get-usage-plans, get-domain-names, create-base-path-mapping, put-rest-api: openapi swagger"},
{"apigatewayv2",
 "*get-apis: http websocket, *create-api: http websocket, get-routes, create-route, "
 "create-integration, create-stage, create-deployment, create-authorizer: jwt"},
{"apigatewaymanagementapi", "post-to-connection: websocket message"},
{"appsync",
 "list-graphql-apis, create-graphql-api, start-schema-creation, get-introspection-schema, "
 "create-api-key"},
{"directconnect", "describe-connections, describe-virtual-interfaces"},
{"globalaccelerator", "create-accelerator, list-accelerators"},
{"servicediscovery", "discover-instances, list-services, list-namespaces, register-instance"},
{"network-firewall", "list-firewalls, create-firewall, create-rule-group"},

/* Identity and security */
{"sts",
 "**get-caller-identity: current account id user role credentials valid, **assume-role: cross "
 "account temporary credentials switch, *get-session-token: mfa temporary credentials, "
 "assume-role-with-web-identity: oidc, assume-role-with-saml, decode-authorization-message: "
 "encoded denied error, get-access-key-info: account owner, get-federation-token"},
{"iam",
 "**list-users, *get-user, **create-user, *delete-user, update-user: rename, **list-roles, "
 "**get-role: arn trust policy last used, **create-role, *delete-role, update-role: session "
 "duration, *update-assume-role-policy: trust allow principal, create-service-linked-role, "
 "*list-groups, *create-group, get-group: members users, delete-group, *add-user-to-group, "
 "*remove-user-from-group, *list-groups-for-user, *list-policies, *get-policy, "
 "*get-policy-version: document json, *create-policy, *create-policy-version: edit update "
 "document, list-policy-versions, set-default-policy-version: rollback, *delete-policy, "
 "**attach-role-policy: permission grant access, *detach-role-policy: permission, "
 "*attach-user-policy: permission grant access administrator, *detach-user-policy: permission, "
 "*attach-group-policy: permission grant access, detach-group-policy, "
 "**list-attached-role-policies: permissions access, *list-attached-user-policies: permissions "
 "access, list-attached-group-policies, *put-role-policy: inline, *get-role-policy: inline, "
 "*list-role-policies: inline, delete-role-policy: inline, put-user-policy: inline, "
 "list-user-policies: inline, list-entities-for-policy: uses attached roles users groups, "
 "*simulate-principal-policy: allowed denied action permission can test access role user, "
 "simulate-custom-policy, **create-access-key: rotate, *list-access-keys: age old, "
 "*update-access-key: deactivate disable inactive leaked compromised, *delete-access-key, "
 "*get-access-key-last-used: owner unused, *create-login-profile: console password, "
 "*update-login-profile: reset console password, delete-login-profile: console password, "
 "change-password, update-account-password-policy: strong complexity length require expiry, "
 "get-account-password-policy, *list-mfa-devices, *enable-mfa-device, create-virtual-mfa-device, "
 "deactivate-mfa-device, *generate-credential-report, *get-credential-report: users mfa password "
 "age audit inactive keys unused rotated login, get-account-authorization-details: all dump, "
 "get-account-summary: root mfa, generate-service-last-accessed-details: unused permissions role "
 "used, create-instance-profile, add-role-to-instance-profile, list-instance-profiles, "
 "create-open-id-connect-provider: github actions, list-open-id-connect-providers, "
 "create-saml-provider, create-account-alias: sign url name, list-account-aliases, "
 "put-role-permissions-boundary, tag-role, tag-user, upload-server-certificate, "
 "get-service-last-accessed-details: role used unused, get-user-policy: inline, "
 "delete-user-policy: inline, put-group-policy: inline, list-group-policies: inline, "
 "delete-policy-version, get-login-profile: console password, list-virtual-mfa-devices, "
 "remove-role-from-instance-profile, delete-instance-profile, get-instance-profile, "
 "list-server-certificates, put-user-permissions-boundary, update-group: rename, list-role-tags, "
 "list-user-tags"},
{"configure",
 "*set: default region output profile credentials access key, get: value setting, *list: current "
 "profile region credentials, *list-profiles, *sso: profile, export-credentials: environment "
 "variables, import: csv credentials"},
{"sso", "**login, *logout, list-accounts, list-account-roles, get-role-credentials"},
{"login", "login: console credentials"},
{"sso-admin",
 "list-instances, *list-permission-sets, create-permission-set, *create-account-assignment: user "
 "group permission set, list-account-assignments, delete-account-assignment, "
 "attach-managed-policy-to-permission-set"},
{"identitystore",
 "list-users, create-user, list-groups, create-group, create-group-membership: add user"},
{"organizations",
 "**list-accounts, *create-account, describe-account, close-account, *describe-organization: "
 "management account, *move-account: organizational unit, invite-account-to-organization, "
 "remove-account-from-organization, list-roots, create-organizational-unit, "
 "*list-organizational-units-for-parent, list-accounts-for-parent: organizational unit, "
 "*list-policies: scp, create-policy: scp, *attach-policy: scp apply guardrail restrict, "
 "detach-policy: scp, describe-policy: scp, list-policies-for-target: scp account, "
 "register-delegated-administrator, enable-aws-service-access: trusted, list-parents, "
 "list-children, leave-organization, create-organization, update-policy: scp"},
{"account",
 "list-regions, enable-region: opt in, put-alternate-contact: billing security operations, "
 "get-contact-information"},
{"cognito-idp",
 "*list-user-pools, *create-user-pool, describe-user-pool, *list-users, *admin-create-user, "
 "admin-get-user, admin-delete-user, admin-disable-user, admin-enable-user, "
 "*admin-set-user-password, admin-reset-user-password, admin-update-user-attributes, "
 "admin-add-user-to-group, admin-confirm-sign-up: user registration, sign-up, *initiate-auth: "
 "login token jwt password, admin-initiate-auth: login token, admin-user-global-sign-out: "
 "logout, create-user-pool-client: app, list-user-pool-clients: app, create-group, "
 "forgot-password, admin-list-groups-for-user, list-users-in-group, list-groups, "
 "admin-remove-user-from-group, update-user-pool, delete-user-pool, describe-user-pool-client: "
 "app secret, admin-set-user-mfa-preference, confirm-sign-up, global-sign-out: logout"},
{"cognito-identity", "create-identity-pool, get-credentials-for-identity"},
{"kms",
 "*create-key, *list-keys, *describe-key, *encrypt: file plaintext key, *decrypt: file "
 "ciphertext key, generate-data-key: envelope, *list-aliases, create-alias, "
 "*enable-key-rotation, get-key-rotation-status, *schedule-key-deletion: delete, "
 "cancel-key-deletion: recover, disable-key, enable-key, *get-key-policy, put-key-policy: allow "
 "access, create-grant: allow use, list-grants, sign, verify, re-encrypt, get-public-key, "
 "generate-random, delete-alias, update-alias, disable-key-rotation, replicate-key: region"},
{"secretsmanager",
 "**get-secret-value: password credentials, *create-secret: store password, **list-secrets, "
 "describe-secret: rotation, *put-secret-value: change password, *update-secret, *delete-secret, "
 "restore-secret: deleted, *rotate-secret, get-random-password: generate, put-resource-policy, "
 "list-secret-version-ids, replicate-secret-to-regions, cancel-rotate-secret, "
 "get-resource-policy, batch-get-secret-value"},
{"acm",
 "*request-certificate: free domain wildcard, *list-certificates: expiring, "
 "*describe-certificate: expiry validation status expire dns, *import-certificate, "
 "delete-certificate, export-certificate, get-certificate, renew-certificate, "
 "resend-validation-email"},
{"acm-pca",
 "create-certificate-authority, list-certificate-authorities, issue-certificate, "
 "get-certificate, revoke-certificate"},
{"guardduty",
 "*list-findings, *get-findings, *create-detector: enable threat detection, list-detectors: "
 "enabled, archive-findings, create-sample-findings, create-filter: suppress"},
{"securityhub",
 "*get-findings, *enable-security-hub, batch-update-findings: suppress resolve, "
 "batch-enable-standards, get-enabled-standards"},
{"inspector2", "*list-findings: vulnerabilities, enable, list-coverage"},
{"macie2",
 "create-classification-job: sensitive data pii scan find s3 bucket, list-findings, enable-macie"},
{"accessanalyzer",
 "*list-findings: external public shared unused, create-analyzer, list-analyzers, "
 "*validate-policy: check errors iam, start-policy-generation: least privilege"},
{"wafv2",
 "*list-web-acls, get-web-acl: rules, *create-web-acl, update-web-acl: rule rate limit, "
 "*associate-web-acl: load balancer api gateway, create-ip-set: block address allow deny, "
 "update-ip-set: block address allow deny, list-ip-sets, get-sampled-requests: blocked, "
 "put-logging-configuration"},
{"shield", "create-protection, list-attacks"},
{"ram",
 "create-resource-share: subnet account transit gateway, get-resource-shares, list-resources, "
 "accept-resource-share-invitation"},
{"ds", "describe-directories, create-microsoft-ad, reset-user-password"},
{"controltower", "enable-control, list-enabled-controls"},

/* Operations */
{"logs",
 "**tail: follow live recent lambda, **describe-log-groups: size retention stored space, "
 "*create-log-group, *delete-log-group, *describe-log-streams, create-log-stream, "
 "**filter-log-events: search grep errors pattern text time lambda, *get-log-events: stream, "
 "put-log-events, *start-query: insights aggregate analyze, *get-query-results: insights, "
 "stop-query, start-live-tail, *put-retention-policy: expire old days, delete-retention-policy, "
 "*put-metric-filter: count errors pattern, describe-metric-filters, *put-subscription-filter: "
 "forward stream lambda kinesis firehose send ship, describe-subscription-filters, "
 "create-export-task: s3 archive bucket, associate-kms-key: encrypt, delete-log-stream, "
 "delete-subscription-filter, delete-metric-filter, describe-queries, describe-export-tasks, "
 "put-data-protection-policy: mask sensitive"},
{"cloudwatch",
 "**get-metric-statistics: cpu utilization usage average errors latency invocations count memory "
 "network throughput requests duration throttles, *get-metric-data: cpu usage math, "
 "*list-metrics, *put-metric-data: custom publish, **put-metric-alarm: alert threshold cpu "
 "billing notify exceeds above high low, **describe-alarms: firing state, "
 "describe-alarm-history, *delete-alarms, set-alarm-state: test force trigger, "
 "disable-alarm-actions: silence, enable-alarm-actions, put-composite-alarm, "
 "put-anomaly-detector, *put-dashboard, get-dashboard, list-dashboards, get-metric-widget-image: "
 "graph, describe-alarms-for-metric, delete-dashboards"},
{"cloudtrail",
 "**lookup-events: api calls activity history audit console logins whom sign actions, "
 "*create-trail: record log api activity audit, *describe-trails, get-trail-status: logging, "
 "start-logging, stop-logging, put-event-selectors: data events, start-query: lake, "
 "validate-logs"},
{"ssm",
 "**get-parameter: securestring value, *get-parameters, *get-parameters-by-path: prefix "
 "recursive hierarchy, **put-parameter: securestring value, *describe-parameters, "
 "*delete-parameter, get-parameter-history: previous versions values, **start-session: connect "
 "shell ssh instance port forwarding bastion tunnel login, terminate-session, describe-sessions, "
 "**send-command: run shell script remote instances execute fleet patch, "
 "*get-command-invocation: output result stdout status, list-command-invocations, list-commands, "
 "*describe-instance-information: managed agent online, start-automation-execution: runbook, "
 "list-documents, create-document, create-association, describe-instance-patches, "
 "describe-instance-patch-states: compliance, create-patch-baseline, create-maintenance-window, "
 "list-inventory-entries: software installed, delete-parameters, get-document, "
 "describe-automation-executions, get-automation-execution, label-parameter-version, "
 "cancel-command"},
{"cloudformation",
 "**deploy: template stack, **create-stack, *update-stack, **delete-stack, **describe-stacks: "
 "outputs status parameters, *list-stacks, **describe-stack-events: failed error reason progress "
 "rollback, *describe-stack-resources, *list-stack-resources, *validate-template, *get-template, "
 "*package: artifacts upload template local, *create-change-set: update, *describe-change-set: "
 "diff, *execute-change-set: apply, list-change-sets, *detect-stack-drift: manual changed "
 "outside, describe-stack-resource-drifts: manual changed outside, list-exports, list-imports, "
 "cancel-update-stack, continue-update-rollback: stuck, rollback-stack, "
 "update-termination-protection: stack prevent deletion accidental, set-stack-policy, "
 "create-stack-set: multiple accounts regions, create-stack-instances: accounts regions, "
 "list-stack-sets, list-stack-instances, wait stack-create-complete, wait stack-update-complete, "
 "wait stack-delete-complete, describe-stack-drift-detection-status, describe-stack-resource, "
 "get-template-summary: parameters, delete-change-set, update-stack-set, delete-stack-instances, "
 "delete-stack-set, estimate-template-cost"},
{"configservice",
 "*describe-config-rules, put-config-rule, *describe-compliance-by-config-rule, "
 "get-compliance-details-by-config-rule, *get-resource-config-history: changes timeline, "
 "select-resource-config: query sql advanced, list-discovered-resources, "
 "start-configuration-recorder, start-config-rules-evaluation, describe-compliance-by-resource, "
 "put-configuration-recorder, put-conformance-pack, put-remediation-configurations: fix"},
{"resourcegroupstaggingapi",
 "**get-resources: tag everything inventory account, *tag-resources, untag-resources, "
 "get-tag-keys, get-tag-values"},
{"resource-explorer-2", "*search: resources all regions"},
{"service-quotas",
 "*list-service-quotas, *get-service-quota, *request-service-quota-increase: vcpu higher, "
 "list-requested-service-quota-change-history, get-aws-default-service-quota, list-services"},
{"ce",
 "**get-cost-and-usage: bill spend breakdown service monthly daily expensive account tag, "
 "*get-cost-forecast: future month end, get-anomalies, create-anomaly-monitor, "
 "get-rightsizing-recommendation, get-reservation-utilization, get-reservation-coverage, "
 "get-reservation-purchase-recommendation, get-savings-plans-utilization, "
 "get-savings-plans-coverage, get-savings-plans-purchase-recommendation, "
 "list-cost-allocation-tags, get-dimension-values, get-cost-and-usage-with-resources, "
 "update-cost-allocation-tags-status: activate"},
{"budgets",
 "*create-budget: alert spend limit exceed threshold monthly, *describe-budgets, update-budget, "
 "delete-budget, create-notification"},
{"pricing", "*get-products: price hourly on demand cost instance"},
{"savingsplans", "describe-savings-plans, create-savings-plan"},
{"compute-optimizer",
 "get-ec2-instance-recommendations, get-lambda-function-recommendations, "
 "get-ebs-volume-recommendations"},
{"cost-optimization-hub", "list-recommendations"},
{"cur", "put-report-definition"},
{"freetier", "get-free-tier-usage"},
{"invoicing", "list-invoice-summaries"},
{"health", "*describe-events: outage problems issues maintenance down"},
{"support",
 "*create-case, describe-cases, add-communication-to-case: reply, resolve-case, "
 "describe-trusted-advisor-checks, describe-trusted-advisor-check-result"},
{"trustedadvisor", "list-recommendations"},
{"xray", "*get-trace-summaries, batch-get-traces, get-service-graph: map"},
{"synthetics", "describe-canaries, create-canary, start-canary, get-canary-runs"},
{"pi", "get-resource-metrics, describe-dimension-keys: top sql"},
{"appconfig", "start-deployment: feature flag, create-hosted-configuration-version"},
{"servicecatalog", "provision-product, search-products, list-portfolios"},
{"fis", "start-experiment: chaos"},

/* Messaging */
{"sqs",
 "**send-message: queue, send-message-batch, **receive-message: read poll queue, "
 "*delete-message: acknowledge processed, *purge-queue: messages drain, **list-queues, "
 "*create-queue: fifo, *delete-queue, *get-queue-url, **get-queue-attributes: number count "
 "messages depth backlog arn, *set-queue-attributes: visibility timeout retention dead letter "
 "redrive policy delay long polling encryption, change-message-visibility: timeout extend time, "
 "start-message-move-task: redrive dead letter failed retry replay source, add-permission: allow "
 "account, remove-permission, delete-message-batch, list-queue-tags, tag-queue, "
 "list-dead-letter-source-queues"},
{"sns",
 "**publish: message topic notification sms phone text, *subscribe: topic email queue lambda "
 "phone endpoint fan receive messages, *unsubscribe: stop email topic, *create-topic, "
 "*list-topics, *delete-topic, *list-subscriptions, *list-subscriptions-by-topic: subscribers, "
 "confirm-subscription, get-topic-attributes, set-topic-attributes: policy, "
 "set-subscription-attributes: filter policy raw, create-platform-endpoint: push device, "
 "create-platform-application: push, add-permission, get-subscription-attributes, "
 "set-sms-attributes"},
{"events",
 "*put-rule: schedule cron pattern lambda rate trigger, *put-targets: rule lambda, *put-events: "
 "bus custom, *list-rules, describe-rule, list-targets-by-rule, enable-rule, disable-rule: "
 "pause, delete-rule, remove-targets, create-event-bus, list-event-buses, test-event-pattern, "
 "create-archive, start-replay: archive"},
{"scheduler",
 "*create-schedule: cron lambda one time rate, list-schedules, update-schedule, delete-schedule, "
 "get-schedule"},
{"pipes", "create-pipe, list-pipes"},
{"stepfunctions",
 "**start-execution: state machine, *describe-execution: status output result run, "
 "*list-executions: state machine runs failed, *get-execution-history: steps failed debug, "
 "*stop-execution: state machine, *list-state-machines, *create-state-machine, "
 "update-state-machine, describe-state-machine: definition, delete-state-machine, "
 "send-task-success: token callback, redrive-execution"},
{"ses",
 "*send-email, send-raw-email: attachment, *verify-email-identity, verify-domain-identity, "
 "list-identities: verified, get-send-quota, get-send-statistics: bounces complaints"},
{"sesv2",
 "*send-email, *create-email-identity: verify domain, list-email-identities: verified, "
 "get-email-identity: dkim verification, get-account: sandbox sending quota, "
 "put-account-details: production access sandbox, list-suppressed-destinations: suppression "
 "bounced, delete-suppressed-destination: suppression bounced address, create-email-template, "
 "create-configuration-set, send-bulk-email"},
{"kinesis",
 "*put-record, put-records, *get-records, get-shard-iterator, *create-stream, *list-streams, "
 "*describe-stream, describe-stream-summary, list-shards, update-shard-count: scale reshard, "
 "delete-stream, increase-stream-retention-period, merge-shards, split-shard, "
 "register-stream-consumer"},
{"firehose",
 "*put-record, put-record-batch, *create-delivery-stream, list-delivery-streams, "
 "describe-delivery-stream"},
{"kafka",
 "list-clusters, list-clusters-v2, create-cluster, describe-cluster, *get-bootstrap-brokers"},
{"mq", "list-brokers, create-broker, describe-broker, reboot-broker"},
{"iot",
 "*create-thing, *list-things, describe-endpoint, create-keys-and-certificate, attach-policy, "
 "create-topic-rule, create-job"},
{"iot-data", "publish: mqtt message, get-thing-shadow, update-thing-shadow"},
{"connect", "list-instances, start-outbound-voice-contact: phone call"},

/* Delivery */
{"codebuild",
 "**start-build, *batch-get-builds: status logs, *list-projects, list-builds-for-project, "
 "create-project, update-project, stop-build, retry-build, batch-get-projects, list-builds, "
 "delete-project"},
{"codepipeline",
 "*start-pipeline-execution: release, *get-pipeline-state: status stages, *list-pipelines, "
 "get-pipeline, *list-pipeline-executions: history, create-pipeline, update-pipeline, "
 "put-approval-result: approve reject manual, retry-stage-execution, stop-pipeline-execution, "
 "disable-stage-transition, get-pipeline-execution, list-action-executions, "
 "enable-stage-transition, delete-pipeline"},
{"deploy",
 "*create-deployment, get-deployment: status, list-deployments, stop-deployment, "
 "create-application, create-deployment-group, list-applications"},
{"codecommit",
 "*create-repository, *list-repositories, get-repository: clone url, list-branches, "
 "create-branch, create-pull-request, list-pull-requests, merge-pull-request-by-fast-forward, "
 "get-file"},
{"codeartifact",
 "*login: npm pip, get-authorization-token, list-packages, list-package-versions, "
 "create-repository"},
{"amplify", "list-apps, create-app, start-job: build deploy, list-jobs: builds, create-branch"},

/* Analytics and machine learning */
{"athena",
 "**start-query-execution: sql, *get-query-results, *get-query-execution: status finished, "
 "stop-query-execution, list-query-executions: history, list-work-groups, create-work-group, "
 "list-databases, list-table-metadata, create-named-query: save, list-named-queries: saved"},
{"glue",
 "**start-job-run, *get-job-run: status, *get-job-runs: history, get-jobs, list-jobs, "
 "create-job, update-job, batch-stop-job-run, *start-crawler: discover schema, *create-crawler, "
 "get-crawler: status, list-crawlers, *get-databases: catalog, create-database, *get-tables: "
 "catalog, *get-table: schema columns, create-table, delete-table, get-partitions, "
 "batch-create-partition, create-trigger, start-workflow-run, reset-job-bookmark, get-job, "
 "delete-job, get-crawlers, update-table, start-trigger, stop-crawler, search-tables"},
{"emr",
 "*create-cluster, *list-clusters, describe-cluster, *add-steps: submit spark job, list-steps, "
 "terminate-clusters, modify-instance-groups: resize"},
{"emr-serverless", "start-job-run, create-application"},
{"opensearch",
 "*list-domain-names, *describe-domain: endpoint, create-domain, update-domain-config: scale "
 "resize, upgrade-domain, delete-domain"},
{"lakeformation", "grant-permissions, revoke-permissions, list-permissions"},
{"quicksight",
 "list-dashboards, list-data-sets, create-ingestion: refresh spice dataset, register-user"},
{"mwaa", "list-environments, create-cli-token, create-web-login-token"},
{"bedrock",
 "*list-foundation-models, get-foundation-model, list-inference-profiles, create-guardrail, "
 "create-model-customization-job: fine tune, create-model-invocation-job: batch inference"},
{"bedrock-runtime",
 "**invoke-model: prompt embeddings generate, *converse: chat prompt model, apply-guardrail"},
{"bedrock-agent",
 "create-agent, list-agents, create-knowledge-base, list-knowledge-bases, start-ingestion-job: "
 "sync knowledge base data source"},
{"bedrock-agent-runtime",
 "retrieve: query search knowledge base, retrieve-and-generate: rag knowledge base"},
{"sagemaker",
 "*create-training-job, describe-training-job, list-training-jobs, stop-training-job, "
 "create-model, *create-endpoint: deploy model, *list-endpoints, describe-endpoint, "
 "update-endpoint, delete-endpoint, *list-notebook-instances, create-notebook-instance, "
 "start-notebook-instance, stop-notebook-instance, create-presigned-notebook-instance-url, "
 "create-processing-job, create-transform-job: batch inference, "
 "create-hyper-parameter-tuning-job, start-pipeline-execution"},
{"sagemaker-runtime", "*invoke-endpoint: inference prediction model"},
{"rekognition",
 "*detect-labels: objects image, *detect-faces, compare-faces, detect-text, "
 "detect-moderation-labels: unsafe inappropriate, recognize-celebrities, index-faces, "
 "search-faces-by-image"},
{"textract",
 "*detect-document-text: extract pdf scanned, *analyze-document: forms tables, analyze-expense: "
 "invoice receipt, start-document-text-detection"},
{"comprehend",
 "*detect-sentiment, detect-entities, detect-key-phrases, detect-dominant-language, "
 "detect-pii-entities"},
{"translate", "*translate-text: language, translate-document"},
{"transcribe", "*start-transcription-job: subtitles video recording, get-transcription-job"},
{"polly", "*synthesize-speech, describe-voices"},
{"mediaconvert", "create-job: transcode video"},
