"""`initlab explore`: generate pods and faults, judge what the kubelet does, and write a case for each finding."""
