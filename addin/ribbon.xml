<?xml version="1.0" encoding="UTF-8"?>
<!-- A button's id is its name in demandsheet.excel.buttons. The template's buttons and the tour take their words from here. -->
<customUI xmlns="http://schemas.microsoft.com/office/2009/07/customui" onLoad="DemandsheetLoaded">
  <ribbon>
    <tabs>
      <tab id="demandsheet" label="Demandsheet" keytip="DS">
        <group id="planning" label="Planning workbook">
          <button id="new_plan" label="New plan" keytip="N" size="large" imageMso="FileNew" onAction="DemandsheetRibbon"
                  supertip="Start a planning workbook. Paste your sales on its Sales sheet, then press Refresh."/>
          <button id="refresh" label="Refresh" keytip="R" size="large" imageMso="RefreshAll" onAction="DemandsheetRibbon"
                  supertip="Recompute the planning workbook from its sheets. Numbers typed over the plan are kept."/>
          <button id="backorders" label="Backorders" keytip="B" size="large" imageMso="ErrorChecking" onAction="DemandsheetRibbon"
                  supertip="Refresh, and show which items will run out, when, and what to order."/>
        </group>
        <group id="selection" label="Any selected range">
          <button id="forecast_selection" label="Forecast selection" keytip="F" size="large" imageMso="ChartTypeLineInsertGallery" onAction="DemandsheetRibbon"
                  supertip="Forecast the selected sales, with a range, on a new sheet."/>
          <button id="fill_gaps" label="Fill gaps" keytip="G" size="large" imageMso="FillRight" onAction="DemandsheetRibbon"
                  supertip="Copy the selected sales to a new sheet, with the missing periods filled and marked."/>
          <button id="compare_models" label="Compare models" keytip="C" size="large" imageMso="ReviewCompareTwoVersions" onAction="DemandsheetRibbon"
                  supertip="Test models and gap treatments on the selected sales, and show each item's best on a new sheet."/>
        </group>
        <group id="branches" label="Branches">
          <button id="split" label="Split" keytip="S" size="large" imageMso="ExportExcel" onAction="DemandsheetRibbon"
                  supertip="Write one workbook per branch, in a folder beside this workbook."/>
          <button id="merge" label="Merge" keytip="M" size="large" imageMso="ImportExcel" onAction="DemandsheetRibbon"
                  supertip="Take in the changes and notes from the workbooks that the branches sent back."/>
        </group>
        <group id="support" label="Support">
          <button id="self_test" label="Self-test" keytip="T" size="large" imageMso="AcceptInvitation" onAction="DemandsheetRibbon"
                  supertip="Check the whole chain from Excel to Python and back, and write a report in a new workbook."/>
          <button id="help" label="Help" keytip="H" size="large" imageMso="Help" onAction="DemandsheetRibbon"
                  supertip="Open the tour: every button explained, and every function at work on sample data."/>
        </group>
      </tab>
    </tabs>
  </ribbon>
</customUI>
