<?xml version = "1.0" encoding="UTF-8" standalone="yes"?>
<CPLEXSolutions version="1.2">
 <CPLEXSolution version="1.2">
  <header
    problemName="home.lp"
    solutionName="incumbent"
    solutionIndex="-1"
    objectiveValue="95"
    solutionTypeValue="3"
    solutionTypeString="primal"
    solutionStatusValue="129"
    solutionStatusString="all reachable solutions enumerated, integer optimal"
    solutionMethodString="mip"
    primalFeasible="1"
    dualFeasible="1"
    MIPNodes="7"
    MIPIterations="8"
    writeLevel="1"/>
  <quality
    epInt="1.0000000000000001e-05"
    epRHS="9.9999999999999995e-07"
    maxIntInfeas="0"
    maxPrimalInfeas="5.5511151231257827e-17"
    maxX="1"
    maxSlack="5.5511151231257827e-17"/>
  <linearConstraints>
   <constraint name="capacity.L0" index="0" slack="5.5511151231257827e-17"/>
   <constraint name="capacity.L1" index="1" slack="0"/>
   <constraint name="supply.L0" index="2" slack="0"/>
   <constraint name="supply.L1" index="3" slack="0"/>
   <constraint name="arrival.L0" index="4" slack="0"/>
   <constraint name="arrival.L1" index="5" slack="5.5511151231257827e-17"/>
   <constraint name="split.L0.L0" index="6" slack="0"/>
   <constraint name="split.L0.L1" index="7" slack="0"/>
   <constraint name="split.L1.L0" index="8" slack="0"/>
   <constraint name="split.L1.L1" index="9" slack="-5.5511151231257827e-17"/>
   <constraint name="blocking.L0.L0" index="10" slack="0"/>
   <constraint name="blocking.L0.L1" index="11" slack="0"/>
   <constraint name="blocking.L1.L0" index="12" slack="0"/>
   <constraint name="blocking.L1.L1" index="13" slack="0"/>
  </linearConstraints>
  <variables>
   <variable name="shown.L0" index="0" value="0.19999999999999996"/>
   <variable name="shown.L1" index="1" value="0.80000000000000004"/>
   <variable name="passes.L0" index="2" value="1"/>
   <variable name="passes.L1" index="3" value="1"/>
   <variable name="flow.L0.L0" index="4" value="0.19999999999999996"/>
   <variable name="flow.L0.L1" index="5" value="0.5"/>
   <variable name="flow.L1.L0" index="6" value="0"/>
   <variable name="flow.L1.L1" index="7" value="0.29999999999999999"/>
   <variable name="passing.L0.L0" index="8" value="0.19999999999999996"/>
   <variable name="passing.L0.L1" index="9" value="0.5"/>
   <variable name="passing.L1.L0" index="10" value="0"/>
   <variable name="passing.L1.L1" index="11" value="0.30000000000000004"/>
   <variable name="blocked.L0.L0" index="12" value="0"/>
   <variable name="blocked.L0.L1" index="13" value="0"/>
   <variable name="blocked.L1.L0" index="14" value="0"/>
   <variable name="blocked.L1.L1" index="15" value="0"/>
  </variables>
 </CPLEXSolution>
 <CPLEXSolution version="1.2">
  <header
    problemName="home.lp"
    solutionName="p6"
    solutionIndex="0"
    objectiveValue="95"
    solutionTypeValue="3"
    solutionTypeString="primal"
    solutionStatusValue="127"
    solutionStatusString="integer feasible solution"
    solutionMethodString="mip"
    primalFeasible="0"
    dualFeasible="0"
    writeLevel="1"/>
  <quality
    epInt="1.0000000000000001e-05"
    epRHS="9.9999999999999995e-07"
    maxIntInfeas="0"
    maxPrimalInfeas="5.5511151231257827e-17"
    maxX="1"
    maxSlack="5.5511151231257827e-17"/>
  <linearConstraints>
   <constraint name="capacity.L0" index="0" slack="5.5511151231257827e-17"/>
   <constraint name="capacity.L1" index="1" slack="0"/>
   <constraint name="supply.L0" index="2" slack="0"/>
   <constraint name="supply.L1" index="3" slack="0"/>
   <constraint name="arrival.L0" index="4" slack="0"/>
   <constraint name="arrival.L1" index="5" slack="5.5511151231257827e-17"/>
   <constraint name="split.L0.L0" index="6" slack="0"/>
   <constraint name="split.L0.L1" index="7" slack="0"/>
   <constraint name="split.L1.L0" index="8" slack="0"/>
   <constraint name="split.L1.L1" index="9" slack="-5.5511151231257827e-17"/>
   <constraint name="blocking.L0.L0" index="10" slack="0"/>
   <constraint name="blocking.L0.L1" index="11" slack="0"/>
   <constraint name="blocking.L1.L0" index="12" slack="0"/>
   <constraint name="blocking.L1.L1" index="13" slack="0"/>
  </linearConstraints>
  <variables>
   <variable name="shown.L0" index="0" value="0.19999999999999996"/>
   <variable name="shown.L1" index="1" value="0.80000000000000004"/>
   <variable name="passes.L0" index="2" value="1"/>
   <variable name="passes.L1" index="3" value="1"/>
   <variable name="flow.L0.L0" index="4" value="0.19999999999999996"/>
   <variable name="flow.L0.L1" index="5" value="0.5"/>
   <variable name="flow.L1.L0" index="6" value="0"/>
   <variable name="flow.L1.L1" index="7" value="0.29999999999999999"/>
   <variable name="passing.L0.L0" index="8" value="0.19999999999999996"/>
   <variable name="passing.L0.L1" index="9" value="0.5"/>
   <variable name="passing.L1.L0" index="10" value="0"/>
   <variable name="passing.L1.L1" index="11" value="0.30000000000000004"/>
   <variable name="blocked.L0.L0" index="12" value="0"/>
   <variable name="blocked.L0.L1" index="13" value="0"/>
   <variable name="blocked.L1.L0" index="14" value="0"/>
   <variable name="blocked.L1.L1" index="15" value="0"/>
  </variables>
 </CPLEXSolution>
 <CPLEXSolution version="1.2">
  <header
    problemName="home.lp"
    solutionName="p3"
    solutionIndex="1"
    objectiveValue="75"
    solutionTypeValue="3"
    solutionTypeString="primal"
    solutionStatusValue="127"
    solutionStatusString="integer feasible solution"
    solutionMethodString="mip"
    primalFeasible="0"
    dualFeasible="0"
    writeLevel="1"/>
  <quality
    epInt="1.0000000000000001e-05"
    epRHS="9.9999999999999995e-07"
    maxIntInfeas="0"
    maxPrimalInfeas="5.5511151231257827e-17"
    maxX="1"
    maxSlack="0.5"/>
  <linearConstraints>
   <constraint name="capacity.L0" index="0" slack="0"/>
   <constraint name="capacity.L1" index="1" slack="5.5511151231257827e-17"/>
   <constraint name="supply.L0" index="2" slack="0"/>
   <constraint name="supply.L1" index="3" slack="0"/>
   <constraint name="arrival.L0" index="4" slack="0"/>
   <constraint name="arrival.L1" index="5" slack="5.5511151231257827e-17"/>
   <constraint name="split.L0.L0" index="6" slack="0"/>
   <constraint name="split.L0.L1" index="7" slack="0"/>
   <constraint name="split.L1.L0" index="8" slack="0"/>
   <constraint name="split.L1.L1" index="9" slack="0"/>
   <constraint name="blocking.L0.L0" index="10" slack="0.5"/>
   <constraint name="blocking.L0.L1" index="11" slack="0"/>
   <constraint name="blocking.L1.L0" index="12" slack="0.29999999999999999"/>
   <constraint name="blocking.L1.L1" index="13" slack="0"/>
  </linearConstraints>
  <variables>
   <variable name="shown.L0" index="0" value="0.19999999999999996"/>
   <variable name="shown.L1" index="1" value="0.80000000000000004"/>
   <variable name="passes.L0" index="2" value="0"/>
   <variable name="passes.L1" index="3" value="1"/>
   <variable name="flow.L0.L0" index="4" value="0.19999999999999996"/>
   <variable name="flow.L0.L1" index="5" value="0.5"/>
   <variable name="flow.L1.L0" index="6" value="0"/>
   <variable name="flow.L1.L1" index="7" value="0.29999999999999999"/>
   <variable name="passing.L0.L0" index="8" value="0"/>
   <variable name="passing.L0.L1" index="9" value="0.5"/>
   <variable name="passing.L1.L0" index="10" value="0"/>
   <variable name="passing.L1.L1" index="11" value="0.29999999999999999"/>
   <variable name="blocked.L0.L0" index="12" value="0.19999999999999996"/>
   <variable name="blocked.L0.L1" index="13" value="0"/>
   <variable name="blocked.L1.L0" index="14" value="0"/>
   <variable name="blocked.L1.L1" index="15" value="0"/>
  </variables>
 </CPLEXSolution>
 <CPLEXSolution version="1.2">
  <header
    problemName="home.lp"
    solutionName="p4"
    solutionIndex="2"
    objectiveValue="15"
    solutionTypeValue="3"
    solutionTypeString="primal"
    solutionStatusValue="127"
    solutionStatusString="integer feasible solution"
    solutionMethodString="mip"
    primalFeasible="0"
    dualFeasible="0"
    writeLevel="1"/>
  <quality
    epInt="1.0000000000000001e-05"
    epRHS="9.9999999999999995e-07"
    maxIntInfeas="0"
    maxPrimalInfeas="5.5511151231257827e-17"
    maxX="1"
    maxSlack="0.20000000000000001"/>
  <linearConstraints>
   <constraint name="capacity.L0" index="0" slack="0"/>
   <constraint name="capacity.L1" index="1" slack="0"/>
   <constraint name="supply.L0" index="2" slack="0"/>
   <constraint name="supply.L1" index="3" slack="0"/>
   <constraint name="arrival.L0" index="4" slack="0"/>
   <constraint name="arrival.L1" index="5" slack="0"/>
   <constraint name="split.L0.L0" index="6" slack="0"/>
   <constraint name="split.L0.L1" index="7" slack="0"/>
   <constraint name="split.L1.L0" index="8" slack="0"/>
   <constraint name="split.L1.L1" index="9" slack="-5.5511151231257827e-17"/>
   <constraint name="blocking.L0.L0" index="10" slack="0"/>
   <constraint name="blocking.L0.L1" index="11" slack="0.20000000000000001"/>
   <constraint name="blocking.L1.L0" index="12" slack="0"/>
   <constraint name="blocking.L1.L1" index="13" slack="-5.5511151231257827e-17"/>
  </linearConstraints>
  <variables>
   <variable name="shown.L0" index="0" value="0.20000000000000001"/>
   <variable name="shown.L1" index="1" value="0.79999999999999993"/>
   <variable name="passes.L0" index="2" value="1"/>
   <variable name="passes.L1" index="3" value="0"/>
   <variable name="flow.L0.L0" index="4" value="0.20000000000000001"/>
   <variable name="flow.L0.L1" index="5" value="0.49999999999999994"/>
   <variable name="flow.L1.L0" index="6" value="0"/>
   <variable name="flow.L1.L1" index="7" value="0.29999999999999999"/>
   <variable name="passing.L0.L0" index="8" value="0.20000000000000001"/>
   <variable name="passing.L0.L1" index="9" value="0"/>
   <variable name="passing.L1.L0" index="10" value="0"/>
   <variable name="passing.L1.L1" index="11" value="0"/>
   <variable name="blocked.L0.L0" index="12" value="0"/>
   <variable name="blocked.L0.L1" index="13" value="0.49999999999999994"/>
   <variable name="blocked.L1.L0" index="14" value="0"/>
   <variable name="blocked.L1.L1" index="15" value="0.30000000000000004"/>
  </variables>
 </CPLEXSolution>
 <CPLEXSolution version="1.2">
  <header
    problemName="home.lp"
    solutionName="p5"
    solutionIndex="3"
    objectiveValue="0"
    solutionTypeValue="3"
    solutionTypeString="primal"
    solutionStatusValue="127"
    solutionStatusString="integer feasible solution"
    solutionMethodString="mip"
    primalFeasible="0"
    dualFeasible="0"
    writeLevel="1"/>
  <quality
    epInt="1.0000000000000001e-05"
    epRHS="9.9999999999999995e-07"
    maxIntInfeas="0"
    maxPrimalInfeas="5.5511151231257827e-17"
    maxX="0.69999999999999996"
    maxSlack="0.69999999999999996"/>
  <linearConstraints>
   <constraint name="capacity.L0" index="0" slack="0"/>
   <constraint name="capacity.L1" index="1" slack="0"/>
   <constraint name="supply.L0" index="2" slack="0"/>
   <constraint name="supply.L1" index="3" slack="0"/>
   <constraint name="arrival.L0" index="4" slack="0"/>
   <constraint name="arrival.L1" index="5" slack="0"/>
   <constraint name="split.L0.L0" index="6" slack="0"/>
   <constraint name="split.L0.L1" index="7" slack="0"/>
   <constraint name="split.L1.L0" index="8" slack="0"/>
   <constraint name="split.L1.L1" index="9" slack="-5.5511151231257827e-17"/>
   <constraint name="blocking.L0.L0" index="10" slack="0"/>
   <constraint name="blocking.L0.L1" index="11" slack="0.69999999999999996"/>
   <constraint name="blocking.L1.L0" index="12" slack="0.29999999999999999"/>
   <constraint name="blocking.L1.L1" index="13" slack="-5.5511151231257827e-17"/>
  </linearConstraints>
  <variables>
   <variable name="shown.L0" index="0" value="0.69999999999999996"/>
   <variable name="shown.L1" index="1" value="0.29999999999999999"/>
   <variable name="passes.L0" index="2" value="0"/>
   <variable name="passes.L1" index="3" value="0"/>
   <variable name="flow.L0.L0" index="4" value="0.69999999999999996"/>
   <variable name="flow.L0.L1" index="5" value="0"/>
   <variable name="flow.L1.L0" index="6" value="0"/>
   <variable name="flow.L1.L1" index="7" value="0.29999999999999999"/>
   <variable name="passing.L0.L0" index="8" value="0"/>
   <variable name="passing.L0.L1" index="9" value="0"/>
   <variable name="passing.L1.L0" index="10" value="0"/>
   <variable name="passing.L1.L1" index="11" value="0"/>
   <variable name="blocked.L0.L0" index="12" value="0.69999999999999996"/>
   <variable name="blocked.L0.L1" index="13" value="0"/>
   <variable name="blocked.L1.L0" index="14" value="0"/>
   <variable name="blocked.L1.L1" index="15" value="0.30000000000000004"/>
  </variables>
 </CPLEXSolution>
 <CPLEXSolution version="1.2">
  <header
    problemName="home.lp"
    solutionName="p1"
    solutionIndex="4"
    objectiveValue="-3"
    solutionTypeValue="3"
    solutionTypeString="primal"
    solutionStatusValue="127"
    solutionStatusString="integer feasible solution"
    solutionMethodString="mip"
    primalFeasible="0"
    dualFeasible="0"
    writeLevel="1"/>
  <quality
    epInt="1.0000000000000001e-05"
    epRHS="9.9999999999999995e-07"
    maxIntInfeas="0"
    maxPrimalInfeas="5.5511151231257827e-17"
    maxX="1"
    maxSlack="0.69999999999999996"/>
  <linearConstraints>
   <constraint name="capacity.L0" index="0" slack="0"/>
   <constraint name="capacity.L1" index="1" slack="0"/>
   <constraint name="supply.L0" index="2" slack="0"/>
   <constraint name="supply.L1" index="3" slack="0"/>
   <constraint name="arrival.L0" index="4" slack="5.5511151231257827e-17"/>
   <constraint name="arrival.L1" index="5" slack="0"/>
   <constraint name="split.L0.L0" index="6" slack="0"/>
   <constraint name="split.L0.L1" index="7" slack="0"/>
   <constraint name="split.L1.L0" index="8" slack="0"/>
   <constraint name="split.L1.L1" index="9" slack="0"/>
   <constraint name="blocking.L0.L0" index="10" slack="0"/>
   <constraint name="blocking.L0.L1" index="11" slack="0.69999999999999996"/>
   <constraint name="blocking.L1.L0" index="12" slack="0"/>
   <constraint name="blocking.L1.L1" index="13" slack="0.29999999999999999"/>
  </linearConstraints>
  <variables>
   <variable name="shown.L0" index="0" value="1"/>
   <variable name="shown.L1" index="1" value="0"/>
   <variable name="passes.L0" index="2" value="0"/>
   <variable name="passes.L1" index="3" value="0"/>
   <variable name="flow.L0.L0" index="4" value="0.69999999999999996"/>
   <variable name="flow.L0.L1" index="5" value="0"/>
   <variable name="flow.L1.L0" index="6" value="0.29999999999999999"/>
   <variable name="flow.L1.L1" index="7" value="0"/>
   <variable name="passing.L0.L0" index="8" value="0"/>
   <variable name="passing.L0.L1" index="9" value="0"/>
   <variable name="passing.L1.L0" index="10" value="0"/>
   <variable name="passing.L1.L1" index="11" value="0"/>
   <variable name="blocked.L0.L0" index="12" value="0.69999999999999996"/>
   <variable name="blocked.L0.L1" index="13" value="0"/>
   <variable name="blocked.L1.L0" index="14" value="0.29999999999999999"/>
   <variable name="blocked.L1.L1" index="15" value="0"/>
  </variables>
 </CPLEXSolution>
</CPLEXSolutions>
