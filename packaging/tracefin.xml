<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <!-- Many other files end in .dat, so only the content counts. -->
  <mime-type type="application/x-trace-cmd">
    <comment>Linux kernel trace</comment>
    <icon name="tracefin"/>
    <magic priority="80">
      <match type="string" offset="0" value="\x17\x08\x44tracing"/>
    </magic>
    <glob pattern="trace.dat"/>
  </mime-type>
  <mime-type type="application/x-perfetto-trace">
    <comment>Perfetto trace</comment>
    <icon name="tracefin"/>
    <glob pattern="*.pftrace"/>
    <glob pattern="*.perfetto-trace"/>
  </mime-type>
  <mime-type type="application/x-tracefin-view">
    <comment>Tracefin view</comment>
    <icon name="tracefin"/>
    <sub-class-of type="application/json"/>
    <glob pattern="*.view.json"/>
  </mime-type>
</mime-info>
