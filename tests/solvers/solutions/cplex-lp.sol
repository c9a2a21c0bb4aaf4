<?xml version = "1.0" encoding="UTF-8" standalone="yes"?>
<CPLEXSolution version="1.2">
 <header
   problemName="home.lp"
   solutionName="incumbent"
   solutionIndex="-1"
   objectiveValue="95"
   solutionTypeValue="3"
   solutionTypeString="primal"
   solutionStatusValue="101"
   solutionStatusString="integer optimal solution"
   solutionMethodString="mip"
   primalFeasible="1"
   dualFeasible="1"
   MIPNodes="0"
   MIPIterations="0"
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
