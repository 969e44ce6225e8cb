<dataset><doc id="d"><src lang="en"><p><seg id="1">a</seg></p></src><ref lang="de" translator="A"><seg id="1">b</seg></ref></doc></dataset>
