from learndyn.components.progress import Progress as Progress
